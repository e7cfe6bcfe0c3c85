"""Open a store in this process, and use it through PyMongo. Usage: from_python.py FOLDER"""
import ctypes
import sys

import pymongo

library = ctypes.CDLL("libdocfold.so.1")
library.docfold_open.restype = ctypes.c_void_p
library.docfold_serve.restype = ctypes.c_char_p
error = ctypes.c_char_p()
store = ctypes.c_void_p(library.docfold_open(sys.argv[1].encode(), ctypes.byref(error)))
uri = store and library.docfold_serve(store, ctypes.byref(error))
if not uri:
    sys.exit(bytes(error.value or b"").decode())

with pymongo.MongoClient(uri.decode()) as client, client.app.notes.watch() as changes:
    client.app.notes.insert_one({"text": "hello"})
    print(changes.next()["fullDocument"]["text"])
library.docfold_close(store)
