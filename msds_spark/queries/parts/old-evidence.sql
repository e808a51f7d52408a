-- The evidence of a lake of format 3, which knew no assertions and no kinds of study.
SELECT p.*, f.subject_name, f.object_name, a.year, a.journal, 'asserted' AS verdict, CAST(1 AS DOUBLE) AS weight,
       'other' AS study, CAST(NULL AS BOOLEAN) AS is_human, false AS is_side_effect
FROM (
  SELECT model, doc_id, subject_id, relation, object_id, max(score) AS score, count(DISTINCT sentence_index) AS sentences,
         max_by(sentence, place) AS sentence, max_by(subject_start, place) AS subject_start,
         max_by(subject_end, place) AS subject_end, max_by(object_start, place) AS object_start,
         max_by(object_end, place) AS object_end
  FROM (SELECT *, (score, sentence_index, subject_start, object_start) AS place FROM {predictions} WHERE score >= 0.5)
  GROUP BY model, doc_id, subject_id, relation, object_id
) p
JOIN {facts} f USING (model, subject_id, relation, object_id)
LEFT JOIN {articles} a ON a.doc_id = p.doc_id
