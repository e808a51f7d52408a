-- The concepts that have the asked id or name. A name may be in any case, and with or without its hyphens.
-- One that the vocabulary inverts, such as "Blood Pressure, High", is found in its natural order too.
SELECT concept_id, max_by(name, vocabulary) AS name
FROM {concepts}
WHERE concept_id IN (
  SELECT concept_id FROM {concepts} JOIN {asked} ON upper(concept_id) = upper(asked_id)
  UNION SELECT concept_id FROM {aliases} JOIN {asked} ON alias_id = upper(asked_id)
  UNION SELECT concept_id FROM {terms} JOIN {asked} ON replace(lower(term), '-', ' ') = replace(lower(asked_name), '-', ' ')
  UNION SELECT concept_id FROM {terms} JOIN {asked}
    ON lower(concat(split_part(term, ', ', 2), ' ', split_part(term, ', ', 1))) = lower(asked_name)
    WHERE term LIKE '%, %' AND term NOT LIKE '%, %, %'
)
GROUP BY concept_id
ORDER BY concept_id
