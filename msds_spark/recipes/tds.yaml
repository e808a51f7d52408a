# Traditional distant supervision: a sentence is taken to state whatever is known about its pair.
# With no `reads`, a relation reads every article and every note.
relations:
  treats: &from_known_pairs
    rules:
      - {name: known_pair, label: 1, pair: known,
         description: "The pair is known to be related, whatever this sentence says."}
      - {name: type_valid_unknown, label: 0, pair: type_valid,
         description: "The types suit the relation, but the pair is not known to have it."}
  prevents: *from_known_pairs
  causes: *from_known_pairs
  diagnoses: *from_known_pairs
