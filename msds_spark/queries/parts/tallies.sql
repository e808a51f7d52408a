-- A row for each fact, from the rows of evidence in `chosen`. With no filter, its counts are those of `facts`.
SELECT t.*, f.is_novel, coalesce(f.is_conflicting, false) AS is_conflicting
FROM (
  SELECT model, subject_id, relation, object_id,
         coalesce(min(subject_name), subject_id) AS subject_name, coalesce(min(object_name), object_id) AS object_name,
         count(*) FILTER (WHERE verdict = 'asserted') AS documents,
         count(*) FILTER (WHERE verdict = 'negated') AS negated,
         count(*) FILTER (WHERE verdict = 'contraindicated') AS contraindicated,
         count(*) FILTER (WHERE verdict = 'uncertain') AS uncertain,
         count(*) FILTER (WHERE verdict = 'asserted' AND study = 'randomized trial') AS randomized_trials,
         count(*) FILTER (WHERE verdict = 'asserted' AND is_human) AS human_studies,
         min(year) FILTER (WHERE verdict = 'asserted') AS first_year,
         max(year) FILTER (WHERE verdict = 'asserted') AS last_year,
         round(sum(weight), 2) AS evidence_score, bool_or(is_side_effect) AS is_side_effect,
         slice(array_sort(array_agg(doc_id) FILTER (WHERE verdict = 'asserted')), 1, 5) AS some_pmids,
         max_by(doc_id, (verdict = 'asserted', sentences > 0, weight, score, doc_id)) AS pmid,
         max_by(sentence, (verdict = 'asserted', sentences > 0, weight, score, doc_id)) AS evidence
  FROM chosen
  GROUP BY model, subject_id, relation, object_id
) t LEFT JOIN {facts} f USING (model, subject_id, relation, object_id)
