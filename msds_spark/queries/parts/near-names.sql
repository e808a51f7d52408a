-- The names that are the fewest edits from the asked one, or that start with it.
SELECT concept_id, term
FROM {terms} CROSS JOIN {asked}
WHERE abs(length(term) - length(asked_name)) <= 3 OR instr(lower(term), lower(asked_name)) = 1
ORDER BY CASE WHEN instr(lower(term), lower(asked_name)) = 1 THEN 2 ELSE levenshtein(lower(term), lower(asked_name)) END,
         length(term), term, concept_id
LIMIT 100
