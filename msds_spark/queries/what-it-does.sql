-- What a drug treats, prevents and causes.
WITH chosen AS (SELECT * FROM {evidence} WHERE subject_id IN (SELECT concept_id FROM {drugs}))
SELECT subject_name AS drug, relation, object_name AS disease, {support},
       (SELECT min(matched) FROM {asked}) AS matched
FROM {tallies}
WHERE documents > 0
ORDER BY evidence_score DESC, documents DESC, subject_name, object_name, relation, model, subject_id, object_id
