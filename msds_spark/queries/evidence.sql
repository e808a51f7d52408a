-- Each document for or against a drug's relation to a disease, the weightiest first.
SELECT subject_name AS drug, relation, object_name AS disease, verdict, doc_id AS pmid, year, journal, study, is_human,
       round(CAST(score AS DOUBLE), 3) AS score, model, sentence AS evidence, subject_id, object_id,
       (SELECT min(matched) FROM {asked}) AS matched
FROM {evidence}
WHERE subject_id IN (SELECT concept_id FROM {drugs}) AND object_id IN (SELECT concept_id FROM {diseases})
ORDER BY abs(weight) DESC, year DESC NULLS LAST, doc_id, relation, model, subject_id, object_id
