-- A drug's side effects.
WITH chosen AS (SELECT * FROM {evidence} WHERE is_side_effect AND subject_id IN (SELECT concept_id FROM {drugs}))
SELECT subject_name AS drug, object_name AS side_effect, {support},
       (SELECT min(matched) FROM {asked}) AS matched
FROM {tallies}
WHERE documents > 0
ORDER BY evidence_score DESC, documents DESC, subject_name, object_name, relation, model, subject_id, object_id
