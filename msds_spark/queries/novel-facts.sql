-- The best-supported facts that no table of known pairs has. Needs `msds predict --lake DIR`.
SELECT subject_name, relation, object_name, documents, slice(doc_ids, 1, 5) AS some_pmids, model
FROM {facts}
WHERE is_novel
ORDER BY documents DESC, subject_name, object_name, relation, model
