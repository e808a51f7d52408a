-- What the distant labels say treats a disease. It needs no model.
SELECT min(c.name) AS treatment, count(DISTINCT e.doc_id) AS documents,
       min_by(e.doc_id, e.example_id) AS pmid, min_by(e.sentence, e.example_id) AS evidence,
       (SELECT min(matched) FROM {asked}) AS matched
FROM {examples} e JOIN {concepts} c ON c.concept_id = e.subject_id
WHERE e.relation = 'treats' AND e.label = 1 AND e.recipe NOT LIKE 'aligned:%'
  AND e.object_id IN (SELECT concept_id FROM {diseases})
GROUP BY e.subject_id
ORDER BY documents DESC, treatment
