-- Every job for DuckDB, on typed columns. Each gives its key's columns, and then its values.
-- Loading turns Extended JSON's wrappers into native types, and listing makes JSON for the check. Neither is timed.
-- job: load events
CREATE TABLE events AS
SELECT unhex(_id."$oid") AS _id, user_id."$numberLong"::BIGINT AS user_id, action_type,
       create_time."$numberLong"::BIGINT AS create_time
FROM read_json('$path');
-- job: load
CREATE TABLE $table AS SELECT * REPLACE (unhex(_id."$oid") AS _id) FROM read_json('$path', sample_size = -1);
-- job: load visits
CREATE TABLE visits AS
SELECT * REPLACE (unhex(_id."$oid") AS _id, "at"."$date"::TIMESTAMP AS "at") FROM read_json('$path');
-- job: load orders
-- NULL cannot tell a null field from a missing one, as the job `schema` has to, hence `has_rating`.
CREATE TABLE orders AS
SELECT typed.* REPLACE (unhex(_id."$oid") AS _id, "at"."$date"::TIMESTAMP AS "at",
                        warehouse."$numberLong"::BIGINT AS warehouse, grams."$numberLong"::BIGINT AS grams),
       json_exists(json, 'rating') AS has_rating
FROM read_json('$path', sample_size = -1) AS typed POSITIONAL JOIN read_ndjson_objects('$path');
-- job: load bluesky
CREATE TABLE bluesky AS
SELECT * REPLACE (unhex(_id."$oid") AS _id)
FROM read_json('$path', sample_size = -1, map_inference_threshold = -1, field_appearance_threshold = 0);
-- job: load tickets
CREATE TABLE tickets AS
SELECT * REPLACE (unhex(_id."$oid") AS _id, opened."$date"::TIMESTAMP AS opened) FROM read_json('$path', sample_size = -1);
-- job: list
SELECT to_json(result) FROM result;

-- job: per_user
SELECT user_id, count(*) FROM events GROUP BY ALL;
-- job: stock_value
SELECT size, sum(items), sum(items * price)
FROM (UNPIVOT (SELECT price, sizes.* FROM products) ON COLUMNS(* EXCLUDE price) INTO NAME size VALUE items) GROUP BY ALL;
-- job: revenue
SELECT color, sum(price * 1.0725::DOUBLE) FROM products WHERE price > 10 GROUP BY ALL;
-- job: id_lists
SELECT type, list(_id) AS ids FROM products GROUP BY ALL;
-- job: list id_lists
SELECT json_array(type, [lower(hex(id)) FOR id IN ids]) FROM result;
-- job: tag_count
SELECT tag, count(*) FROM (SELECT unnest(tags) AS tag FROM posts) GROUP BY ALL;
-- job: word_count
SELECT word, count(*) FROM (SELECT rtrim(unnest(string_split(text, ' ')), ',.') AS word FROM posts) GROUP BY ALL;
-- job: wide_rows
SELECT groupid, count(*) FROM visits GROUP BY ALL;
-- job: daily_mean
SELECT month("at"), day("at"), avg(millis) FROM visits GROUP BY ALL;
-- job: unique_keys
SELECT session, sum(millis) FROM visits GROUP BY ALL;

-- job: event_types
SELECT commit.collection, count(*) FROM bluesky GROUP BY ALL;
-- job: event_users
SELECT commit.collection, count(*), count(DISTINCT did) FROM bluesky
WHERE kind = 'commit' AND commit.operation = 'create' GROUP BY ALL;
-- job: busy_hours
SELECT commit.collection, hour(make_timestamp(time_us)), count(*) FROM bluesky
WHERE kind = 'commit' AND commit.operation = 'create'
  AND commit.collection IN ('app.bsky.feed.post', 'app.bsky.feed.repost', 'app.bsky.feed.like') GROUP BY ALL;
-- job: first_posters
SELECT did, min(time_us) AS earliest FROM bluesky
WHERE kind = 'commit' AND commit.operation = 'create' AND commit.collection = 'app.bsky.feed.post'
GROUP BY ALL ORDER BY earliest, did LIMIT 3;
-- job: longest_active
SELECT did, max(time_us) - min(time_us) AS span FROM bluesky
WHERE kind = 'commit' AND commit.operation = 'create' AND commit.collection = 'app.bsky.feed.post'
GROUP BY ALL ORDER BY span DESC, did LIMIT 3;

-- job: while_loop
SELECT customer.country, sum(total) FROM orders GROUP BY ALL;
-- job: backward_loop
SELECT item.sku, sum(item.qty) FROM (SELECT unnest(items) AS item FROM orders) GROUP BY ALL;
-- job: do_while
SELECT length(customer.id::VARCHAR), count(*) FROM orders GROUP BY ALL;
-- job: for_of
SELECT item.category, sum(item.qty), sum(item.qty * item.cents)
FROM (SELECT unnest(items) AS item FROM orders) GROUP BY ALL;
-- job: leaked_globals
SELECT tag, count(*) FROM (SELECT unnest(tags) AS tag FROM orders) GROUP BY ALL;
-- job: reduce_callback
SELECT status, sum(item.qty * item.cents) FROM (SELECT status, unnest(items) AS item FROM orders) GROUP BY ALL;
-- job: reduce_to_object
SELECT customer.city, count(*), sum(len(items)) FROM orders GROUP BY ALL;
-- job: filter_and_map
SELECT item.category, count(*) FROM (SELECT unnest(items) AS item FROM orders) WHERE item.qty > 2 GROUP BY ALL;
-- job: from_first_value
SELECT customer.id, count(*), min(total), max(total) FROM orders GROUP BY ALL;
-- job: latest
SELECT customer.id, max("at") AS latest, arg_max(status, "at") AS status FROM orders GROUP BY ALL;
-- job: list latest
SELECT json_array(id, epoch_ms(latest), status) FROM result;
-- job: tally
SELECT country, list(n ORDER BY status)
FROM (SELECT customer.country, status, count(*) AS n FROM orders GROUP BY ALL) GROUP BY ALL;
-- job: tally_by_keys
SELECT status, max(n) FROM (SELECT status, customer.country, sum(len(items)) AS n FROM orders GROUP BY ALL) GROUP BY ALL;
-- job: distinct_by_object
SELECT items[1].sku, count(DISTINCT customer.city) FROM orders GROUP BY ALL;
-- job: distinct_by_set
SELECT city, count(DISTINCT tag) FROM (SELECT customer.city, unnest(tags) AS tag FROM orders) GROUP BY ALL;
-- job: distinct_by_index_of
SELECT customer.id, list(DISTINCT status) FROM orders GROUP BY ALL;
-- job: top_three
SELECT customer.city, max(total, 3) FROM orders GROUP BY ALL;
-- job: variance_by_squares
SELECT customer.country, stddev_pop(total) FROM orders GROUP BY ALL;
-- job: variance_by_merging
SELECT status, stddev_pop(total) FROM orders GROUP BY ALL;
-- job: day_as_date
SELECT "at"::DATE AS day, count(*) AS n FROM orders GROUP BY ALL;
-- job: list day_as_date
SELECT json_array(epoch_ms(day), n) FROM result;
-- job: hour_by_setters
SELECT date_trunc('hour', "at") AS hour, count(*) AS n FROM orders GROUP BY ALL;
-- job: list hour_by_setters
SELECT json_array(epoch_ms(hour), n) FROM result;
-- job: month_as_text
SELECT strftime("at", '%Y-%m'), sum(len(items)) FROM orders GROUP BY ALL;
-- job: day_from_iso
SELECT strftime("at", '%Y-%m-%d') || '/' || upper(status), count(*) FROM orders GROUP BY ALL;
-- job: joined_text
SELECT customer.id, length(string_agg(items[1].sku, ',')) FROM orders GROUP BY ALL;
-- job: mail_domain
SELECT lower(split_part(customer.email, '@', 2)), count(*) FROM orders GROUP BY ALL;
-- job: helper_in_scope
SELECT floor(total / 50) * 50, count(*) FROM orders GROUP BY ALL;
-- job: table_in_scope
SELECT status, sum(CASE customer.country WHEN 'DE' THEN 19 WHEN 'FR' THEN 20 WHEN 'JP' THEN 10 ELSE 0 END)
FROM orders GROUP BY ALL;
-- job: recursion
SELECT CASE WHEN shelf.within.within.name IS NOT NULL THEN 3 WHEN shelf.within.name IS NOT NULL THEN 2 ELSE 1 END, count(*)
FROM orders GROUP BY ALL;
-- job: schema
UNPIVOT (SELECT count(COLUMNS(* EXCLUDE (rating, has_rating))), count(*) FILTER (has_rating) AS rating FROM orders)
ON COLUMNS(*);
-- job: long_fields
SELECT warehouse, sum(grams), max(grams) FROM orders GROUP BY ALL;
-- job: non_ascii
SELECT left(word, 1), sum(length(word))
FROM (SELECT unnest(string_split(trim(note), ' ')) AS word FROM orders) GROUP BY ALL;
-- job: missing_fields
SELECT coalesce(coupon.code, 'none'), sum(rating), count(*), avg(rating) FROM orders WHERE rating IS NOT NULL GROUP BY ALL;
-- job: switch_statement
SELECT customer.country, dayofweek("at") + 1,
       count(*) FILTER (status IN ('new', 'paid')), count(*) FILTER (status NOT IN ('new', 'paid'))
FROM orders GROUP BY ALL;
-- job: pairs
SELECT a, b, count(*) FROM (SELECT a, unnest(tags) AS b FROM (SELECT unnest(tags) AS a, tags FROM orders))
WHERE a < b GROUP BY ALL;
-- job: json_key
SELECT json_array(status, country)::VARCHAR, n
FROM (SELECT status, customer.country, count(*) AS n FROM orders GROUP BY ALL);

-- job: open_by_team
SELECT split_part(queue, '/', 1), count(*) FROM tickets WHERE state != 'solved' GROUP BY ALL;
-- job: agent_minutes
SELECT reply.agent, count(*), sum(reply.minutes) FROM (SELECT unnest(replies) AS reply FROM tickets) GROUP BY ALL;
-- job: stars_by_plan
SELECT requester.plan, avg(stars) FROM tickets WHERE stars IS NOT NULL GROUP BY ALL;
-- job: weekly_load
SELECT epoch_ms(opened) // 604800000, count(*), count(*) FILTER (priority = 1) FROM tickets GROUP BY ALL;
-- job: company_effort
SELECT requester.company, sum(coalesce(list_sum([reply.minutes FOR reply IN replies]), 0)) FROM tickets GROUP BY ALL;
-- job: hours_range
SELECT queue, priority, min(hours), max(hours) FROM tickets WHERE state = 'solved' GROUP BY ALL;
-- job: label_companies
SELECT label, count(DISTINCT company) FROM (SELECT unnest(labels) AS label, requester.company FROM tickets) GROUP BY ALL;
-- job: seat_bands
SELECT requester.seats // 50 * 50, count(*) FROM tickets GROUP BY ALL;
-- job: unanswered
SELECT hour(opened), count(*) FROM tickets WHERE len([reply FOR reply IN replies IF reply.public]) = 0 GROUP BY ALL;
-- job: last_contact
SELECT requester.company, epoch_ms(max(opened)) FROM tickets GROUP BY ALL;
