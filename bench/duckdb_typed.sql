-- The reference jobs for DuckDB, on the columns that it infers. Each gives a key and a value, both as JSON.
-- job: load
CREATE TABLE $table AS SELECT * FROM read_json('$path', sample_size = -1);
-- job: per_user
SELECT user_id."$numberLong"::BIGINT AS key, count(*) AS value FROM events GROUP BY user_id."$numberLong";
-- job: stock_value
SELECT to_json(size) AS key, [sum(items), sum(items * price)] AS value
FROM (UNPIVOT (SELECT price, sizes.* FROM products) ON COLUMNS(* EXCLUDE price) INTO NAME size VALUE items) GROUP BY size;
-- job: revenue
SELECT to_json(color) AS key, sum(price * 1.0725::DOUBLE) AS value FROM products WHERE price > 10 GROUP BY color;
-- job: id_lists
SELECT to_json(type) AS key, to_json(list(_id."$oid")) AS value FROM products GROUP BY type;
-- job: tag_count
SELECT to_json(tag) AS key, count(*) AS value FROM (SELECT unnest(tags) AS tag FROM posts) GROUP BY tag;
-- job: word_count
SELECT to_json(word) AS key, count(*) AS value
FROM (SELECT rtrim(unnest(string_split(text, ' ')), ',.') AS word FROM posts) GROUP BY word;
-- job: wide_rows
SELECT groupid AS key, count(*) AS value FROM visits GROUP BY 1;
-- job: daily_mean
SELECT [month, day] AS key, avg(millis) AS value
FROM (SELECT month("at"."$date") AS month, day("at"."$date") AS day, millis FROM visits) GROUP BY month, day;
-- job: unique_keys
SELECT to_json(session) AS key, sum(millis) AS value FROM visits GROUP BY session;
