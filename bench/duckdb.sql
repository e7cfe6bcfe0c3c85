-- The reference jobs for DuckDB, on JSON documents. Each gives a key and a value, both as JSON.
-- job: load
CREATE TABLE $table AS SELECT json AS doc FROM read_ndjson_objects('$path');
-- job: list
SELECT to_json(result) FROM result;
-- job: per_user
SELECT (doc ->> '$.user_id."$numberLong"')::BIGINT AS key, count(*) AS value FROM events GROUP BY 1;
-- job: stock_value
SELECT to_json(size.key) AS key, [sum(size.value), sum(size.value * price)] AS value
FROM (SELECT unnest(map_entries(row.sizes)) AS size, row.price AS price
      FROM (SELECT from_json(doc, '{"sizes": "MAP(VARCHAR, INTEGER)", "price": "INTEGER"}') AS row FROM products))
GROUP BY size.key;
-- job: revenue
SELECT to_json(row.color) AS key, sum(row.price * 1.0725::DOUBLE) AS value
FROM (SELECT from_json(doc, '{"color": "VARCHAR", "price": "INTEGER"}') AS row FROM products)
WHERE row.price > 10 GROUP BY row.color;
-- job: id_lists
SELECT to_json(row[1]) AS key, to_json(list(row[2])) AS value
FROM (SELECT doc ->> ['$.type', '$._id."$oid"'] AS row FROM products) GROUP BY row[1];
-- job: tag_count
SELECT to_json(tag) AS key, count(*) AS value FROM (SELECT unnest(doc ->> '$.tags[*]') AS tag FROM posts) GROUP BY tag;
-- job: word_count
SELECT to_json(word) AS key, count(*) AS value
FROM (SELECT rtrim(unnest(string_split(doc ->> 'text', ' ')), ',.') AS word FROM posts) GROUP BY word;
-- job: wide_rows
SELECT (doc ->> 'groupid')::INTEGER AS key, count(*) AS value FROM visits GROUP BY 1;
-- job: daily_mean
SELECT [month(row[1]::TIMESTAMP), day(row[1]::TIMESTAMP)] AS key, avg(row[2]::INTEGER) AS value
FROM (SELECT doc ->> ['$.at."$date"', '$.millis'] AS row FROM visits) GROUP BY 1;
-- job: unique_keys
SELECT to_json(row[1]) AS key, sum(row[2]::INTEGER) AS value
FROM (SELECT doc ->> ['$.session', '$.millis'] AS row FROM visits) GROUP BY row[1];
