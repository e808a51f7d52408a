documents, negated, contraindicated, uncertain, randomized_trials, human_studies, first_year, last_year,
evidence_score, is_conflicting, is_novel, model, pmid, evidence, subject_id, object_id
