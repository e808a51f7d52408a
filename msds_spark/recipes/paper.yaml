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
      - {name: mesh_headings, label: 1, subject: use, object: therapy}
      - {name: known_pair, label: drop, pair: [type_valid, known]}
      - {name: type_valid_unknown, label: 0, pair: type_valid}
