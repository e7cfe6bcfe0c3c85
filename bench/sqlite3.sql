-- The reference jobs for SQLite. Each gives a key and a value, both as JSON.
-- job: load
CREATE TABLE $table (doc TEXT);
.mode ascii
.separator "\037" "\n"
.import '$path' $table
-- job: list
SELECT '[' || key || ',' || value || ']' FROM result;
-- job: per_user
SELECT CAST(doc ->> '$.user_id.$numberLong' AS INTEGER) AS key, count(*) AS value FROM events GROUP BY 1;
-- job: stock_value
SELECT json_quote(size.key) AS key, json_array(sum(size.value), sum(size.value * (doc ->> 'price'))) AS value
FROM products, json_each(doc, '$.sizes') AS size GROUP BY size.key;
-- job: revenue
SELECT doc -> 'color' AS key, sum((doc ->> 'price') * 1.0725) AS value FROM products WHERE doc ->> 'price' > 10 GROUP BY 1;
-- job: id_lists
SELECT doc -> 'type' AS key, json_group_array(doc ->> '$._id.$oid') AS value FROM products GROUP BY 1;
-- job: tag_count
SELECT json_quote(tag.value) AS key, count(*) AS value FROM posts, json_each(doc, '$.tags') AS tag GROUP BY tag.value;
-- job: word_count
SELECT json_quote(rtrim(word.value, ',.')) AS key, count(*) AS value
FROM posts, json_each('[' || replace(doc -> 'text', ' ', '","') || ']') AS word GROUP BY rtrim(word.value, ',.');
-- job: wide_rows
SELECT doc ->> 'groupid' AS key, count(*) AS value FROM visits GROUP BY 1;
-- job: daily_mean
SELECT json_array(CAST(substr(day, 1, 2) AS INTEGER), CAST(substr(day, 4) AS INTEGER)) AS key, mean AS value
FROM (SELECT substr(doc ->> '$.at.$date', 6, 5) AS day, avg(doc ->> 'millis') AS mean FROM visits GROUP BY 1);
-- job: unique_keys
SELECT doc -> 'session' AS key, sum(doc ->> 'millis') AS value FROM visits GROUP BY 1;
