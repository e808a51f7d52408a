-- Every fact that has a concept on either side, even those that are only denied.
WITH chosen AS (
  SELECT * FROM {evidence}
  WHERE subject_id IN (SELECT concept_id FROM {either}) OR object_id IN (SELECT concept_id FROM {either})
)
SELECT subject_name, relation, object_name, is_side_effect, {support},
       (SELECT min(matched) FROM {asked}) AS matched
FROM {tallies}
ORDER BY evidence_score DESC, documents DESC, subject_name, object_name, relation, model, subject_id, object_id
