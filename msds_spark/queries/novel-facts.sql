-- The best-supported facts that the known pairs lack.
WITH chosen AS (
  SELECT e.* FROM {evidence} e JOIN {facts} f USING (model, subject_id, relation, object_id) WHERE f.is_novel
)
SELECT subject_name, relation, object_name, some_pmids, {support}
FROM {tallies}
WHERE documents > 0
ORDER BY evidence_score DESC, documents DESC, subject_name, object_name, relation, model, subject_id, object_id
