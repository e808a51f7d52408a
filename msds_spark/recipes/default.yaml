# MeSH indexing vouches for negatives as well as positives. For each pair, the first rule that holds settles it.
# docs/recipes.md explains the fields. Copy this file, change it, and pass the copy to --recipe.

qualifiers:
  use: [therapeutic use, administration & dosage]
  therapy: [therapy, diet therapy, drug therapy, nursing, radiotherapy, rehabilitation, surgery, transplantation]
  prevention: [prevention & control]
  harm: [adverse effects, toxicity, poisoning]
  induced: [chemically induced]
  etiology: [etiology]
  complications: [complications]
  infection: [microbiology, virology, parasitology]
  technique: [methods, instrumentation, diagnostic use]
  diagnosis: [diagnosis, diagnostic imaging, radiography, radionuclide imaging, ultrasonography]

types:
  disorder: [T019, T020, T033, T037, T046, T047, T048, T049, T050, T184, T190, T191]
  microbe: [T004, T005, T007, T204]
  placebo: [D010919]
  test: [T059, T060]
  chemical: [T103, T104, T109, T110, T111, T114, T115, T116, T118, T119, T120, T121, T122, T123, T124, T125, T126,
             T127, T129, T130, T131, T195, T196, T197, T200]

# Each is looked for, in any case, in the sentence with SUBJECT and OBJECT in place of the two mentions.
# A list holds if any of it does, and is much faster than the same patterns joined by `|`.
patterns:
  therapy_word: '\b(treat|therap|manag|effective|efficac|respon|improv|control|relie|receiv|given|administ|use[ds]?\b|cure|prevent|prophyla|benefi|reduc|trial)'
  harm_word: '\b(adverse|side.effect|toxic|induc|complicat|risk|developed|caus)'
  prevention_word: '\b(prevent|prophyla|protect)'
  diagnosis_word: '\b(diagnos|detect|screen|identif|confirm|reveal|demonstrat|visuali|sensitiv|accura)'
  combination_word: '\b(combin|plus\b|together|added|adjunct|concomitant|concurrent|co-?administ|regimen)|SUBJECT ?[-+/]|[-+/] ?SUBJECT'
  cause_word: '\b(caus|induc|due to|associat|complicat|result|secondary|following|after|develop|risk|relat|lead|etiolog)'
  far_apart: 'SUBJECT.{120,}OBJECT|OBJECT.{120,}SUBJECT'
  listed: '(SUBJECT|OBJECT)(,| and| or|, and|/) ?(SUBJECT|OBJECT)'
  says_causes:
    - 'SUBJECT[- ]induced( \w+){0,2} OBJECT'
    - 'OBJECT.{0,50}(induced by|caused by|due to|secondary to|result\w* (from|of)|(complication|symptom|manifestation|feature|sign)s? of).{0,40}SUBJECT'
    - 'SUBJECT.{0,80}\b(caus\w+|induc(es?|ing)|produces?|result\w* in|lead\w* to|led to|responsible for|agents? of) .{0,40}OBJECT'
    - 'SUBJECT.{0,80}\b(characteri[sz]ed by|manifest\w*|present\w* (with|as)|complicated by) .{0,40}OBJECT'
    - 'causes? of .{0,30}OBJECT.*SUBJECT'
  says_follows:
    - 'SUBJECT[- ](induced|associated|related)( \w+){0,2} OBJECT'
    - 'OBJECT.{0,40}(induced by|caused by|due to|associated with|secondary to|result\w* from|complicating).{0,30}SUBJECT'
    - 'OBJECT.{0,40}\b(develop\w*|occurr\w+|appear\w+).{0,40}SUBJECT'
    - 'develop(ed|s|ing) .{0,30}OBJECT.{0,60}SUBJECT'
    - 'SUBJECT.{0,80}\b(develop(ed|s)|caus\w+|induc(ed|es?|ing)|produc(ed|es?)|provok\w+|result\w+ in|le[a]?ds? to|risk of) .{0,25}OBJECT'
  says_diagnoses:
    - 'SUBJECT.{0,50}\b(in|for|to) (the )?(\w+ )?(diagnos|detect|screen).{0,40}OBJECT'
    - 'OBJECT.{0,30}\b(diagnosed|detected|confirmed|demonstrated|identified) (\w+ )?(by|with|on|using) .{0,25}SUBJECT'
    - '(diagnosis|detection) of .{0,30}OBJECT.{0,20}\b(by|with|using) .{0,25}SUBJECT'
    - 'SUBJECT (\w+ ){0,2}(revealed|showed|demonstrated|confirmed|detected|disclosed) (\w+ ){0,3}OBJECT'
  # For `together`, which tries it on two subjects of one object.
  given_together:
    - 'SUBJECT( \([^()]*\))?\s?(\+|plus|(\w+ )?(combined|together|in combination|in association|in conjunction) with|added to)\s?(\w+ )?SUBJECT'
    - '(combin\w+|co-?administration|concomitant|concurrent)( \w+){0,3}( [\w-]+,)* SUBJECT( \([^()]*\))?(,|,? and|-|/| with) ?(\w+ )?SUBJECT'
    - 'SUBJECT(-|/| and )SUBJECT (in )?combination'

relations:
  treats:
    reads:
      - &therapy_articles {article: [use, therapy or prevention]}
      - {article: induced}
      - {article: [etiology or complications or diagnosis, not use or therapy or prevention], rate: 0.15}
    rules:
      - {name: placebo, label: drop, subject: placebo, object: disorder}
      - &side_effect {name: side_effect, label: 0, subject: chemical, object: [induced, not therapy]}
      - {name: mesh_headings, label: 1, subject: use, object: therapy or prevention}
      - {name: known_in_therapy_article, label: 1, article: use, pair: known}
      - {name: said_to_follow, label: 0, pair: type_valid, text: says_follows}
      - {name: treated_disease, label: 1, article: use, object: near therapy or near prevention, pair: type_valid, text: [therapy_word, not harm_word]}
      - &known_pair {name: known_pair, label: drop, pair: [type_valid, known]}
      - {name: harmful_drug, label: 0, article: induced, subject: [harm, chemical], object: [disorder, not near therapy or near prevention]}
      - {name: no_therapy_indexed, label: 0, article: not use or therapy or prevention, pair: type_valid}
      - {name: two_disorders, label: 0, subject: disorder, object: disorder, rate: 0.2}
      - {name: microbe, label: 0, subject: microbe, object: disorder}
      - {name: reversed, label: 0, subject: therapy, object: use, rate: 0.3}

  prevents:
    reads:
      - {article: [use, prevention]}
      - {article: [use, therapy], rate: 0.3}
      - {article: induced, rate: 0.3}
    rules:
      - {name: mesh_headings, label: 1, subject: [use, not disorder or placebo], object: [near prevention, disorder], text: [prevention_word, not far_apart]}
      - {name: said_to_prevent, label: drop, text: prevention_word, pair: type_valid}
      - *known_pair
      - {name: treatment, label: 0, article: not prevention, subject: use, object: therapy}
      - *side_effect
      - {name: two_disorders, label: 0, subject: disorder, object: disorder, rate: 0.05}
      - {name: reversed, label: 0, subject: prevention, object: use}

  causes:
    reads:
      - {article: etiology or induced or infection, rate: 0.75}
      - {article: [use, therapy], rate: 0.4}
    rules:
      - {name: side_effect, label: 1, subject: [harm, chemical], object: induced, text: [cause_word, not far_apart]}
      - {name: complication, label: 1, subject: [complications, not etiology], object: [etiology, not complications], text: says_causes}
      - {name: infection, label: 1, subject: microbe, object: [infection, disorder], text: not far_apart}
      - {name: said_to_cause, label: 1, subject: [preferred, disorder or microbe or chemical], object: [preferred, disorder], pair: not same_concept, text: says_causes}
      - *known_pair
      - {name: treatment, label: 0, subject: use, object: [therapy or prevention, not induced]}
      - {name: reversed, label: 0, subject: induced, object: harm}
      - {name: two_treated_disorders, label: 0, subject: [disorder, not complications], object: [disorder, not etiology], text: [therapy_word, not cause_word], rate: 0.3}
      - {name: listed, label: 0, subject: disorder, object: disorder, text: listed, rate: 0.2}
      - {name: no_word_of_cause, label: 0, subject: chemical, object: [disorder, not near induced], text: not cause_word, rate: 0.2}

  diagnoses:
    reads:
      - {article: diagnosis, rate: 0.7}
    rules:
      - {name: mesh_headings, label: 1, subject: [near technique, test], object: [near diagnosis, disorder], text: [diagnosis_word, not far_apart]}
      - {name: said_to_diagnose, label: 1, subject: [preferred, test], object: [preferred, disorder], text: says_diagnoses}
      - *known_pair
      - {name: treatment, label: 0, subject: use, object: therapy}
      - {name: other_disease, label: 0, subject: test, object: [disorder, not near diagnosis], text: not diagnosis_word}
      - {name: two_disorders, label: 0, subject: disorder, object: disorder, rate: 0.05}
      - {name: reversed, label: 0, subject: diagnosis, object: test, rate: 0.2}

  # A positive is one drug of a combination for a disease. The drugs of a combination share a `group_id`.
  combination:
    like: treats
    reads:
      - *therapy_articles
    rules:
      - {name: given_together, label: 1, subject: [preferred, near use], object: [preferred, near therapy], together: given_together}
      - {name: given_apart, label: 0, subject: use, object: therapy, text: not combination_word}
