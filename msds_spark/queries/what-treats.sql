-- What a model says treats the named disease, with its best sentence. Needs `msds predict --lake DIR`.
SELECT f.subject_name AS treatment, f.documents, f.is_novel, f.model,
       max_by(p.doc_id, (p.score, p.doc_id)) AS pmid, max_by(p.sentence, (p.score, p.doc_id, p.sentence_index)) AS evidence
FROM {facts} f JOIN {predictions} p USING (model, subject_id, relation, object_id)
WHERE relation = 'treats' AND object_id IN (SELECT concept_id FROM {terms} JOIN {asked} ON lower(term) = lower(asked_name))
GROUP BY ALL
ORDER BY documents DESC, treatment, model
