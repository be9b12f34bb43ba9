-- How many criteria vote for each k?
SELECT dataset, k, count(*) AS votes
FROM v_picks
WHERE study = 'demo' AND k IS NOT NULL AND measure IS NOT NULL
GROUP BY dataset, k
ORDER BY dataset, votes DESC, k

-- How often is each criterion right?
SELECT criterion, count(*) AS runs, avg(CASE WHEN hit THEN 1.0 ELSE 0.0 END) AS hit_rate
FROM v_picks
WHERE true_k IS NOT NULL
GROUP BY criterion
ORDER BY hit_rate DESC, criterion

-- What does one measure's curve look like, averaged over seeds?
SELECT clusterer, k, avg(value) AS mean, min(value) AS lowest, max(value) AS highest
FROM v_scores
WHERE dataset = 'iris' AND measure = 'silhouette' AND value IS NOT NULL
GROUP BY clusterer, k
ORDER BY clusterer, k

-- Which picks need a second look, because there is none or it lies at the edge of the range?
SELECT run_id, dataset, criterion, k, note
FROM v_picks
WHERE k IS NULL OR at_edge
ORDER BY run_id, criterion

-- Which picks change with the seed?
SELECT dataset, clusterer, criterion, min(k) AS lowest, max(k) AS highest
FROM v_picks
GROUP BY dataset, dataset_version, preprocess, metric, clusterer, params, criterion, rule, options
HAVING min(k) < max(k)
ORDER BY dataset, clusterer, criterion

-- Where do two criteria disagree?
SELECT a.run_id, a.dataset, a.k AS silhouette, b.k AS calinski_harabasz
FROM v_picks a
JOIN v_picks b ON b.run_id = a.run_id AND b.criterion = 'calinski_harabasz'
WHERE a.criterion = 'silhouette' AND a.k <> b.k
ORDER BY a.run_id

-- How close to the labels is the partition that each criterion picks?
SELECT p.criterion, avg(s.value) AS adjusted_rand
FROM v_picks p
JOIN v_scores s ON s.run_id = p.run_id AND s.k = p.k AND s.measure = 'adjusted_rand'
WHERE p.measure IS NOT NULL
GROUP BY p.criterion
ORDER BY p.criterion

-- Which stored partition of each dataset is closest to its labels?
SELECT dataset, clusterer, k, value
FROM (
    SELECT dataset, clusterer, k, value,
        row_number() OVER (PARTITION BY dataset ORDER BY value DESC, run_id, k) AS place
    FROM v_scores
    WHERE measure = 'adjusted_rand' AND value IS NOT NULL
) ranked
WHERE place = 1
ORDER BY dataset

-- Which values are undefined, and why?
SELECT measure, reason, count(*) AS cases
FROM v_scores
WHERE value IS NULL
GROUP BY measure, reason
ORDER BY measure, reason

-- What is in each study, and did it finish?
SELECT study, status, count(*) AS runs, count(DISTINCT dataset) AS datasets, min(error) AS an_error
FROM v_runs
GROUP BY study, status
ORDER BY study, status
