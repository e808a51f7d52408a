-- What causes a disease, drugs included.
WITH chosen AS (SELECT * FROM {evidence} WHERE relation = 'causes' AND object_id IN (SELECT concept_id FROM {diseases}))
SELECT subject_name AS cause, object_name AS disease, is_side_effect, {support},
       (SELECT min(matched) FROM {asked}) AS matched
FROM {tallies}
WHERE documents > 0
ORDER BY evidence_score DESC, documents DESC, subject_name, object_name, relation, model, subject_id, object_id
