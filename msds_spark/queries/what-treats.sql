-- What treats a disease.
WITH chosen AS (SELECT * FROM {evidence} WHERE relation = 'treats' AND object_id IN (SELECT concept_id FROM {diseases}))
SELECT subject_name AS treatment, object_name AS disease, {support},
       (SELECT min(matched) FROM {asked}) AS matched
FROM {tallies}
WHERE documents > 0
ORDER BY evidence_score DESC, documents DESC, subject_name, object_name, relation, model, subject_id, object_id
