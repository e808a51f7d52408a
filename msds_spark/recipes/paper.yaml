# MSDS as published: Tran and Kavuluru (2019), sections 3.1 to 3.3.
qualifiers:
  use: [therapeutic use, administration & dosage]
  therapy: [therapy, diet therapy, drug therapy, nursing, radiotherapy, rehabilitation, surgery, transplantation]
  prevention: [prevention & control]

relations:
  treats:
    # Prevention admits an article, but does not make a concept an object.
    reads:
      - article: [use, therapy or prevention]
    rules:
      - {name: mesh_headings, label: 1, subject: use, object: therapy,
         description: "The article is indexed with the therapeutic use of the subject and the therapy of the object."}
      - {name: known_pair, label: drop, pair: [type_valid, known],
         description: "The pair is known to be related, so it would be a doubtful negative."}
      - {name: type_valid_unknown, label: 0, pair: type_valid,
         description: "The types suit the relation, but the pair is not known to have it."}
