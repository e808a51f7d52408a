-- Everything that a model says of the named drug, with its best sentence. Needs `msds predict --lake DIR`.
SELECT relation, f.object_name AS disease, f.documents, f.is_novel, f.model,
       max_by(p.doc_id, (p.score, p.doc_id)) AS pmid, max_by(p.sentence, (p.score, p.doc_id, p.sentence_index)) AS evidence
FROM {facts} f JOIN {predictions} p USING (model, subject_id, relation, object_id)
WHERE subject_id IN (SELECT concept_id FROM {terms} JOIN {asked} ON lower(term) = lower(asked_name))
GROUP BY ALL
ORDER BY documents DESC, disease, relation, model
