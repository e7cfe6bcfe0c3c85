"""Runs a docfold job on Spark. Usage: on_spark.py JOB.js INPUT OUTPUT"""
import os
import shlex
import sys

from pyspark import SparkContext

job, source, target = sys.argv[1:]
environment = {"PATH": os.environ["PATH"], "TZ": os.environ.get("TZ", "UTC")}
(SparkContext().textFile(source, minPartitions=4)
 .pipe(shlex.join(["docfold", "stream", "map", job]), environment, checkCode=True)
 .map(lambda line: tuple(line.split("\t", 1)))
 .repartitionAndSortWithinPartitions()
 .map("\t".join)
 .pipe(shlex.join(["docfold", "stream", "reduce", job]), environment, checkCode=True)
 .saveAsTextFile(target))
