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
      - {name: placebo, label: drop, subject: placebo, object: disorder,
         description: "A placebo is indexed like a treatment, so its pairs are left out."}
      - &side_effect {name: side_effect, label: 0, subject: chemical, object: [induced, not therapy],
         description: "The article is indexed as saying that a chemical induced this disease, and not that it was treated."}
      - {name: mesh_headings, label: 1, subject: use, object: therapy or prevention,
         description: "The article is indexed with the therapeutic use of the subject, and the therapy or prevention of the object."}
      - {name: known_in_therapy_article, label: 1, article: use, pair: known,
         description: "The pair is a known treatment, and the article is about the use of some treatment."}
      - {name: said_to_follow, label: 0, pair: type_valid, text: says_follows,
         description: "The sentence says that the object followed the subject, or was caused by it."}
      - {name: treated_disease, label: 1, article: use, object: near therapy or near prevention, pair: type_valid, text: [therapy_word, not harm_word],
         description: "The article is about treating the object, and the sentence speaks of therapy and not of harm."}
      - &known_pair {name: known_pair, label: drop, pair: [type_valid, known],
         description: "The pair is known to be related, so it would be a doubtful negative."}
      - {name: harmful_drug, label: 0, article: induced, subject: [harm, chemical], object: [disorder, not near therapy or near prevention],
         description: "The article is about the harms of the subject, and not about treating the object."}
      - {name: no_therapy_indexed, label: 0, article: not use or therapy or prevention, pair: type_valid,
         description: "The article is not about any treatment."}
      - {name: two_disorders, label: 0, subject: disorder, object: disorder, rate: 0.2,
         description: "Both are disorders, and a disorder is not a remedy or a test."}
      - {name: microbe, label: 0, subject: microbe, object: disorder,
         description: "The subject is a microbe, which is not a treatment."}
      - {name: reversed, label: 0, subject: therapy, object: use, rate: 0.3,
         description: "The roles are swapped: the sentence may state the relation, but from the object to the subject."}

  prevents:
    reads:
      - {article: [use, prevention]}
      - {article: [use, therapy], rate: 0.3}
      - {article: induced, rate: 0.3}
    rules:
      - {name: mesh_headings, label: 1, subject: [use, not disorder or placebo], object: [near prevention, disorder], text: [prevention_word, not far_apart],
         description: "The article is indexed with the use of the subject and the prevention of the object, and the sentence speaks of prevention."}
      - {name: said_to_prevent, label: drop, text: prevention_word, pair: type_valid,
         description: "The sentence speaks of prevention, but the indexing does not confirm it."}
      - *known_pair
      - {name: treatment, label: 0, article: not prevention, subject: use, object: therapy,
         description: "The article is about treating the object with the subject, which is another relation."}
      - *side_effect
      - {name: two_disorders, label: 0, subject: disorder, object: disorder, rate: 0.05,
         description: "Both are disorders, and a disorder is not a remedy or a test."}
      - {name: reversed, label: 0, subject: prevention, object: use,
         description: "The roles are swapped: the sentence may state the relation, but from the object to the subject."}

  causes:
    reads:
      - {article: etiology or induced or infection, rate: 0.75}
      - {article: [use, therapy], rate: 0.4}
    rules:
      - {name: side_effect, label: 1, subject: [harm, chemical], object: induced, text: [cause_word, not far_apart],
         description: "The article is indexed with the harms of the subject and with the object as chemically induced, and the sentence speaks of cause."}
      - {name: complication, label: 1, subject: [complications, not etiology], object: [etiology, not complications], text: says_causes,
         description: "The article is indexed with the object as a complication of the subject, and the sentence says so."}
      - {name: infection, label: 1, subject: microbe, object: [infection, disorder], text: not far_apart,
         description: "The subject is a microbe, and the article is about the microbiology of the object."}
      - {name: said_to_cause, label: 1, subject: [preferred, disorder or microbe or chemical], object: [preferred, disorder], pair: not same_concept, text: says_causes,
         description: "The wording of the sentence says that the subject causes the object."}
      - *known_pair
      - {name: treatment, label: 0, subject: use, object: [therapy or prevention, not induced],
         description: "The article is about treating the object with the subject, which is another relation."}
      - {name: reversed, label: 0, subject: induced, object: harm,
         description: "The roles are swapped: the sentence may state the relation, but from the object to the subject."}
      - {name: two_treated_disorders, label: 0, subject: [disorder, not complications], object: [disorder, not etiology], text: [therapy_word, not cause_word], rate: 0.3,
         description: "Both are disorders, in a sentence about therapy that does not speak of cause."}
      - {name: listed, label: 0, subject: disorder, object: disorder, text: listed, rate: 0.2,
         description: "The two disorders are items of one list."}
      - {name: no_word_of_cause, label: 0, subject: chemical, object: [disorder, not near induced], text: not cause_word, rate: 0.2,
         description: "The sentence does not speak of cause, and the object is not indexed as chemically induced."}

  diagnoses:
    reads:
      - {article: diagnosis, rate: 0.7}
    rules:
      - {name: mesh_headings, label: 1, subject: [near technique, test], object: [near diagnosis, disorder], text: [diagnosis_word, not far_apart],
         description: "The article is indexed with this test and the diagnosis of the object, and the sentence speaks of diagnosis."}
      - {name: said_to_diagnose, label: 1, subject: [preferred, test], object: [preferred, disorder], text: says_diagnoses,
         description: "The wording of the sentence says that the test found the disorder."}
      - *known_pair
      - {name: treatment, label: 0, subject: use, object: therapy,
         description: "The article is about treating the object with the subject, which is another relation."}
      - {name: other_disease, label: 0, subject: test, object: [disorder, not near diagnosis], text: not diagnosis_word,
         description: "The article is not about diagnosing the object, and the sentence does not speak of diagnosis."}
      - {name: two_disorders, label: 0, subject: disorder, object: disorder, rate: 0.05,
         description: "Both are disorders, and a disorder is not a remedy or a test."}
      - {name: reversed, label: 0, subject: diagnosis, object: test, rate: 0.2,
         description: "The roles are swapped: the sentence may state the relation, but from the object to the subject."}

  # A positive is one drug of a combination for a disease. The drugs of a combination share a `group_id`.
  combination:
    like: treats
    reads:
      - *therapy_articles
    rules:
      - {name: given_together, label: 1, subject: [preferred, near use], object: [preferred, near therapy], together: given_together,
         description: "The sentence joins two drugs as a combination, in an article about treating the object."}
      - {name: given_apart, label: 0, subject: use, object: therapy, text: not combination_word,
         description: "The drug treats the object, but the sentence does not speak of a combination."}
