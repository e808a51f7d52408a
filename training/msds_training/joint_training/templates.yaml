# Invented sentence patterns, written by a model. They teach the wording that MeSH indexing cannot tell apart.
#
# [a|b|] is a choice, and <name> is a choice from `phrases`.
# {S} and {O} have the relation and the assertion that the pattern is listed under, and so have {S2} and {O2}.
# {S} treats {D}. {C} causes {O}. {N} is denied to do to {O} what {S} does, and {S} is denied to do it to {M}.
# {s} and {o} take part in nothing.

phrases:
  patients: ["[patients|adults|children|women|men|subjects|infants|people|elderly patients|individuals|outpatients]", "<n> [patients|cases|children|women]"]
  animals: ["[rats|mice|rabbits|dogs|male rats|guinea pigs|animals]"]
  anyone: [<patients>, <patients>, <animals>]
  person: ["[a <n>-year-old|a young|an elderly|a|one] [man|woman|boy|girl|patient|child]"]
  n: ["[2|3|5|8|12|17|24|36|48|65|72|120|two|three|six]"]
  time: ["<n> [days|weeks|months|hours|years]"]
  very: ["[|||significantly|markedly|effectively|rapidly|safely|dose-dependently|completely|partially]"]
  improved: ["[improved|relieved|alleviated|ameliorated|attenuated|reduced|suppressed|reversed|controlled|cured|inhibited|abolished|decreased|blocked|mitigated|antagonized|counteracted|diminished|lessened|terminated]"]
  improves: ["[treats|improves|relieves|alleviates|ameliorates|attenuates|reduces|suppresses|reverses|controls|cures|inhibits|mitigates|helps]"]
  improve: ["[treat|improve|relieve|alleviate|ameliorate|attenuate|reduce|suppress|reverse|control|cure|inhibit|affect|alter|modify|influence|help]"]
  effective: ["[effective|useful|beneficial|efficacious|safe and effective|active|helpful|successful|of value|highly effective|effective and well tolerated]"]
  in_treating: ["[in|for|against|in the treatment of|for the treatment of|in treating|in the management of|in <patients> with|for <patients> with|as a treatment for|in the therapy of]"]
  in_preventing: ["[in preventing|for preventing|in the prevention of|for the prevention of|for prophylaxis of|as prophylaxis against|for secondary prevention of]"]
  therapy: ["[treatment|therapy|option|agent|drug|remedy|medication|alternative|treatment option]"]
  use_of: ["{S}", "{S}", "{S} [treatment|therapy|administration|use|monotherapy|infusion]", "[treatment with|therapy with|administration of|the use of|pretreatment with|addition of] {S}"]
  exposure: [<use_of>, <use_of>, "[exposure to|an overdose of|high doses of|long-term use of|injection of|ingestion of|a single dose of] {S}", "{S} [exposure|abuse|intoxication|overdose|ingestion]"]
  taking: ["[treated with|receiving|taking|given|on|who received|who were treated with|exposed to|using|maintained on]"]
  caused: ["[caused|induced|produced|provoked|triggered|precipitated|led to|resulted in|elicited|evoked|exacerbated|aggravated|worsened|potentiated]"]
  causes: ["[causes|induces|produces|provokes|triggers|leads to|results in|can cause|can induce|is known to cause|worsens|exacerbates|promotes|can lead to]"]
  cause: ["[cause|induce|produce|provoke|trigger|lead to|result in|worsen|increase the risk of]"]
  by: ["[induced by|caused by|due to|secondary to|associated with|attributed to|related to|produced by|resulting from|provoked by|evoked by]"]
  harms: ["[side effects|adverse events|adverse effects|toxicities|adverse reactions|complications|grade 3 or 4 toxicities]"]
  studied: ["[investigated|evaluated|examined|assessed|studied|tested|explored|analyzed|determined|reviewed]"]
  study: ["[investigate|evaluate|examine|assess|study|test|explore|determine|compare|review]"]
  aim: ["[we|here we|this study|the present study|the authors|in this trial we] <studied>", "[to|we aimed to|this study aimed to|we sought to|our goal was to] <study>", "the [aim|purpose|objective] of this [study|work|review|trial] [was|is] to <study>", "[a randomized trial|this study] was [designed|conducted|undertaken] to <study>"]
  effect: ["[effect|effects|efficacy|efficacy and safety|effectiveness|role|value|impact|influence|protective effect|use|potential]"]
  may: ["[may|might|could|may possibly|could potentially]"]
  no_evidence: ["there [is|was] [no|little|insufficient|no good] evidence that", "we [found no evidence|could not show|did not find|failed to show] that", "[these data|our results|the trials] do not [show|suggest|indicate|support the view] that"]
  opening: ["[in conclusion,|overall,|in this study,|however,|moreover,|in addition,|after <time>,|compared with placebo,|in contrast,|thus,|at present,|in <anyone>,]", "[we conclude|our results show|these data indicate|we found|this study demonstrates|it is well known|these findings suggest|the results showed] that"]
  closing: ["[in <anyone>|within <time>|(p < 0.05)|compared with placebo|in most cases|in this trial|at <time>|in a dose-dependent manner|(<n>% vs <n>%)|in clinical practice|in vivo]"]
  subject: ["[oral|intravenous|topical|low-dose|high-dose|long-term|inhaled|chronic|daily] {}", "{} [(<n> mg/kg)|(<n> mg daily)|hydrochloride|alone|<n> mg]", "{}, a [|potent|selective|novel|widely used] [receptor antagonist|enzyme inhibitor|natural compound|agonist|derivative|antioxidant],"]
  object: ["[severe|acute|chronic|mild|advanced|recurrent|early|moderate to severe|transient|fatal|experimental|refractory] {}", "{} [(<n>%)|(<n> patients)|(grade 3)]"]
  unknown_subject: ["[saline|supportive care|its metabolite|other agents|green tea extract|chemotherapy|related compounds|diet]"]
  unknown_object: ["[oxidative stress|weight changes|abnormal liver tests|tissue damage|apoptosis|local reactions|mortality|behavioral changes|other symptoms]"]
  finding: ["[oxidative stress|apoptosis|tau phosphorylation|cytokine release|cell proliferation|blood flow|gene expression|antibody titers|enzyme activity|autophagy|microglial activation]"]
  ratio: ["[||(OR 1.9, 95% CI 1.2 to 3.1)|(HR 2.4; p = 0.003)|(<n>% vs <n>%)|(RR 1.6)]"]
  joint: ["[, and|, whereas|, while|, but|;|, although]"]

treats:
  asserted:
    - "<use_of> <improves> {O}"
    - "<use_of> <very> <improved> [|the|symptoms of|the severity of|the progression of] {O}"
    - "<use_of> [is|was|proved|has been shown to be|was found to be|appears to be|remains] <effective> <in_treating> {O}"
    - "{S} [is|has been|was|is widely|is commonly|can be|should be] [used|prescribed|given|recommended|indicated|approved|licensed] [for|to treat|in|<in_treating>] {O}"
    - "{S} [is|remains|represents|has become] [a|the|an] [|standard|first-line|effective|established|safe|preferred|useful] <therapy> [for|of choice for|in|of] {O}"
    - "{S} is the [mainstay|cornerstone|gold standard] of [treatment|therapy] for {O}"
    - "{S}, [a drug|an agent] [used|approved|prescribed] [for|to treat|in] {O}, [is metabolized in the liver|has a long half-life|was measured in plasma]"
    - "{O} [was|were|is|can be] <very> <improved> [by|with] <use_of>"
    - "{O} [was|is|can be|should be|is usually] [|successfully|effectively] [treated|managed|controlled] with {S}"
    - "{O} [responded|responds] [|well|promptly] to <use_of>"
    - "{O} [improved|resolved|subsided|disappeared|regressed|cleared|remitted] [after|with|on|following] <use_of>"
    - "[successful|effective] [treatment|management|control] of {O} with {S}"
    - "<patients> with {O} [received|were given|were treated with|benefit from|benefited from|responded to|improved on|were started on] {S}"
    - "[we gave|she was given|he takes|she was started on|he received|continue|they prescribed] {S} for [|her|his] {O}"
    - "<use_of> [improved survival|prolonged survival|reduced mortality|induced remission|produced a complete response|improved outcomes|reduced symptoms|was superior to placebo] in [|<patients> with] {O}"
    - "<use_of> [has|had|showed|exerts|exhibited] [beneficial|therapeutic|protective|potent|significant] [effects|activity] [on|in|against] {O}"
    - "{S} [protects|protected] [|<animals>] [against|from] {C}-induced {O}"
    - "<use_of> <very> <improved> [{C}-induced {O}|{O} induced by {C}|the {O} caused by {C}|{C}-associated {O}]"
    - "[{C}-induced {O}|{O} <by> {C}] was <very> <improved> by <use_of>"
    - "{C} <caused> {O}, which [was <improved> by|responded to|resolved with] {S}"
    - "{C} <caused> {O}[, and|, but|;] [this effect|this|these changes] [was|were] [<improved>|prevented] by <use_of>"
    - "{S} [produced|showed|has] [anti-|protective|inhibitory] [actions|effects|properties] [in|on] [|a model of|<animals> with] {O} induced by {C}"
    - "{S}[, but not {N},| but not {N}|, unlike {N},|, rather than {N},] [<improved>|<improves>|was <effective> in] {O}"
    - "{O} [was <improved> by {S} but not by|responded to {S}, but not to] {N}"
    - "{S} <improved> {O}[, but|, whereas|, while|;] {N} [did not|had no effect|was ineffective]"
    - "{S} <improved> {O}[ but not|, but not| but had no effect on|, but did not affect] {M}"
    - "{S} [is used|was given|is recommended|is effective|was prescribed] [for {O} and {S2} for|in {O}, and {S2} in|for {O}, {S2} for] {O2}"
    - "{O} [is|was] treated with {S}[,|] and {O2} with {S2}"
    - "<patients> with {O} [received|were given|took] {S}[, and|, while|;] those with {O2} [received|were given|took] {S2}"
    - "[she takes|he is on|we use|medications include] {S} for {O}[ and|,] {S2} for {O2}"
    - "{S} [<improved>|<improves>] {O} [in <patients> with|without causing|without|regardless of|but is costly in] {o}"
    - "{S} was <effective> in <patients> with {O} [who had not responded to|resistant to|who could not tolerate|after failure of|refractory to] {s}"
    - "{S} not only <improved> {O} but also [was well tolerated|lowered costs|improved quality of life]"
    - "{S} [was as effective as|was not inferior to|was more effective than] [placebo|standard care|surgery] <in_treating> {O}"
    - "{S} [ameliorates|attenuates|protects against] {O} in [{s}|{s} and diet-fed|{s}-treated] <animals>"
    - "<use_of> <very> <improved> {O} in [{o}|{s}-induced {o}] <animals>"
    - "<use_of> <very> <improved> {O} [by|via|through] [inhibiting|activating|regulating|restoring|suppressing] [{s}|the {s} pathway|{o}-related genes|<finding>]"
    - "{S} [exhibits|exerts|has] [protective|beneficial|anti-inflammatory] [properties|effects] in [smoke-induced|stress-induced|diet-induced|{C}-induced] {O}"
    - "[pretreatment with|administration of] {S} [(dissolved in {s})|suspended in {s}|under {s} anesthesia] <very> <improved> {O}"
    - "[fewer|significantly fewer|only <n>] patients [given|treated with|on] {S} had {O} than [those given placebo|controls]"
    - "[{O} was|the incidence of {O} was|{O} scores were] [lower|less frequent|less severe|significantly reduced] [with {S}|in the {S} group|after {S}] than [with placebo|in controls|at baseline]"
    - "{S} [induces|induced|promoted|achieved|led to|resulted in|caused] [remission|regression|resolution|dissolution|healing|improvement|relief|a reduction] [of|in] {O}"
    - "{S} [induces|induced|led to|produced] {O} [regression|remission|healing|dissolution|relief|clearance]"
    - "{O} [associated with|due to|complicating|secondary to] {o} was [|diagnosed and] treated with {S}"
    - "{S} [reduced|relieved|improved] {O} in <patients> with [{o}|{o} and {o}|{o} receiving {s}]"
    - "the response rate [to|with] {S} in [|<patients> with] {O} was <n>%"
    - "[the FDA|the agency|regulators] [approved|has approved|granted accelerated approval to] {S} for [|the treatment of] {O}"
  negated:
    - "<use_of> [did not|does not|failed to|fails to|could not|cannot|was unable to] [|significantly] <improve> {O}"
    - "<use_of> [is|was|proved|appears] [not <effective>|ineffective|of no benefit|of no value|no better than placebo|not superior to placebo|useless|unsuccessful] <in_treating> {O}"
    - "<use_of> [had|has|showed|provided|offers|conferred] [no|little|no significant] [effect on|benefit in|efficacy in|activity against|advantage in|role in|place in the treatment of] {O}"
    - "<use_of> [did not|failed to] [improve survival|improve outcomes|reduce mortality|slow decline|reduce symptoms|meet its primary endpoint] in [|<patients> with] {O}"
    - "<no_evidence> {S} [<improves>|is <effective> in] {O}"
    - "[our findings do not support|there is no evidence for|no trial supports|we do not recommend|guidelines advise against] [|the use of] {S} <in_treating> {O}"
    - "{S} [is not recommended|is not indicated|has never been shown to work|should no longer be used|lacks efficacy] [for|in] {O}"
    - "{O} [did not respond to|did not improve with|was not <improved> by|was unaffected by|failed to respond to|was unchanged by|persisted despite] <use_of>"
    - "[lack of efficacy|failure|ineffectiveness|lack of effect|no benefit|no effect] of {S} [in|on|for] {O}"
    - "neither {S} nor {S} [<improved>|was <effective> in] {O}"
    - "there was no [|significant] [difference|improvement|reduction|change] in {O} [between {S} and placebo|with {S}|in the {S} group|after {S}]"
    - "treatment of {O} with {S} [was ineffective|failed|was unsuccessful|was disappointing|had no effect]"
    - "{S} [did not <improve>|had no effect on] {C}-induced {O}"
  contraindicated:
    - "{S} [is|was|remains|are] [|absolutely|relatively|strictly] [contraindicated|contra-indicated] [in|in <patients> with|for|in the presence of] {O}"
    - "{S} [should|must] [not|never] be [used|given|prescribed|administered|taken] [in|to <patients> with|in <patients> with|by people with] {O}"
    - "{S} [should be avoided|must be avoided|is best avoided|is unsafe|is dangerous|should be withheld|must be stopped|is not safe] in [|<patients> with] {O}"
    - "{O} [is|was|remains] [a|an absolute|a relative] contraindication [to|for] <use_of>"
    - "[contraindications to {S} include|avoid {S} in|do not give {S} to <patients> with|never use {S} in] {O}"
    - "<patients> with {O} [should not receive|must not take|should avoid|must never be given|should not be treated with] {S}"
    - "[in <patients> with|because of] {O}, {S} [is contraindicated|should be avoided|must not be used]"
    - "{S} is used for {D} but [is contraindicated|should be avoided] in {O}"
  uncertain:
    - "<aim> the <effect> of {S} [on|<in_treating>] {O}"
    - "<aim> whether {S} [<improves>|can <improve>|is <effective> in] {O}"
    - "<aim> the <effect> of {S} [on|against] {C}-induced {O}"
    - "the <effect> of {S} [on|<in_treating>] {O} [was <studied>|is unknown|remains unclear|has not been <studied>|is controversial|remains to be established|is discussed|is under investigation]"
    - "<use_of> <may> [<improve>|be <effective> in|have a role in|be a <therapy> for] {O}"
    - "{S} [is|represents|has emerged as] a [potential|promising|possible|candidate] <therapy> for {O}"
    - "{S} [shows promise|has potential|is being <studied>|has been proposed|is in development|deserves further study] [for|in|as a treatment for] {O}"
    - "[we hypothesized that|it has been suggested that|it is unclear whether|it is not known if|trials are needed to show whether] {S} [<improves>|would <improve>] {O}"
    - "[does {S} <improve>|is {S} <effective> in|can {S} <improve>|should {S} be used for] {O}?"
    - "<patients> with {O} [were randomized to|were randomly assigned to|will receive|were allocated to|will be randomized to] {S} or placebo"
    - "[a randomized trial|a double-blind study|a phase II study|a pilot study|evaluation|a comparison|clinical trial|study protocol for a trial] of {S} <in_treating> {O}"
    - "[|the] <effect> of {S} [on|in|in <patients> with] {O}"
    - "{S} [for|in|in the treatment of|versus placebo in] {O}[|: a randomized controlled trial|: a systematic review|: study protocol]"
    - "[further studies|larger trials|more data] are [needed|required|warranted] to [confirm|establish|define] the <effect> of {S} in {O}"
    - "[we recommend|there is a need for|this supports] [a trial|further study|evaluation] of {S} in <patients> with {O}"
    - "[we enrolled|we reviewed the records of|we identified|the cohort comprised|this retrospective study included] <patients> with {O} [who received|treated with|who started|who underwent] {S} [between 2010 and 2018|at our center|at <n> sites|]"
    - "<patients> with {O} [who initiated|who were receiving|undergoing] {S} [were included|were enrolled|completed a survey|were followed for <time>|were analyzed|gave blood samples]"
    - "in a [randomized|double-blind|placebo-controlled|crossover] [trial|study], <patients> with {O} [were treated with|received] [either|] {S} or [placebo|saline|usual care]"
    - "<animals> with {O} were [divided into <n> groups|randomly divided] [and given|to receive|: control, model and] {S}"
    - "[this review|we|this article] [summarizes|discusses|describes|analyzed|highlights] the [evidence for|use of|mechanisms of|effectiveness and safety of|development of] {S} [in|for] {O}"
    - "[outcomes|predictors of response|cost-effectiveness|prescribing patterns|pharmacokinetics|adherence|real-world experience|the optimal dose|complication rates] [of|with|after] {S} [in|for] [|<patients> with] {O}"
    - "[little is known about|few studies have examined|there are limited data on|no trial has compared] {S} [in|for] [|<patients> with] {O}"
    - "{S} [in|for] {O} is [technically challenging|expensive|debated|poorly studied|an area of active research]"
    - "[these results|our findings|this work] [may help in the design of|provide a basis for developing|support further testing of|open the way to] {S} [for|against|in] {O}"
    - "<use_of> [was applied|was tried|was given] in an attempt to <improve> {O}"

prevents:
  asserted:
    - "<use_of> [prevents|prevented|can prevent|helps to prevent|averted] [|the development of|the onset of|recurrence of] {O}"
    - "<use_of> [reduces|reduced|lowers|lowered|decreased|halved] the [risk|incidence|rate|occurrence] of {O}"
    - "<use_of> [is|was] [<effective>|used|recommended|given] [<in_preventing>|to prevent] {O}"
    - "<use_of> [is|was] associated with a [lower|reduced|decreased] [risk|incidence] of {O}"
    - "{O} [was|is|can be] [prevented|averted] [by|with] <use_of>"
    - "[prophylactic {S}|{S} prophylaxis|vaccination with {S}] [reduced|prevented|protects against] {O}"
    - "{S}, but not {N}, [prevented|reduced the risk of] {O}"
    - "{S} [prevents|reduced the risk of] {O} in <patients> with {o}"
  negated:
    - "<use_of> [did not|does not|failed to|cannot] [prevent|reduce the risk of|lower the incidence of|protect against] {O}"
    - "<use_of> [is|was] [not <effective>|ineffective|not recommended] <in_preventing> {O}"
    - "<no_evidence> {S} [prevents|reduces the risk of] {O}"
    - "{O} was not prevented by <use_of>"
  uncertain:
    - "<aim> [whether {S} prevents|the <effect> of {S} <in_preventing>] {O}"
    - "<use_of> <may> [prevent|reduce the risk of] {O}"
    - "[{S} <in_preventing> {O}|does {S} prevent {O}?]"

causes:
  asserted:
    - "<exposure> [<causes>|<caused>] {O}"
    - "[|a case of|the mechanism of|risk factors for|management of|the incidence of|a model of] {S}[-induced|-induced|-associated|-related| induced] {O}"
    - "<aim> [|the mechanism of|the role of oxidative stress in] {S}-induced {O}"
    - "[|a case of|we report a case of|we describe <person> with] {O} [<by>|after|following|during] <exposure>"
    - "{O} [was|is|can be] [induced|caused|produced|provoked] [|in <animals>] by <exposure>"
    - "{O} [developed|occurred|appeared|was observed|was reported|was seen|recurred] [in <anyone> <taking> {S}|after <exposure>|during <use_of>|<time> after starting {S}]"
    - "<anyone> <taking> {S} [developed|experienced|showed|presented with|suffered|had a higher incidence of|are at risk of|complained of] {O}"
    - "[<person>|we report <person> who|she|he] [developed|presented with|was admitted with|experienced] {O} [after <exposure>|while taking {S}|<time> after starting {S}|during <use_of>]"
    - "[<person>|<patients>] with {D} [developed|experienced] {O} [after|during|while on] <use_of>"
    - "[<person>|<patients>] <taking> {S} for {D} [developed|experienced|presented with] {O}"
    - "{O} [<by>|after|during|following] {S} [|treatment|therapy] [for|in <patients> with] {D}"
    - "{S} is [used|<effective>] for {D}, but [can cause|its use is limited by|is associated with|often leads to] {O}"
    - "{O} in [<patients>|<person>] <taking> {S}"
    - "<animals> [were treated with|were given|received|were injected with] {S} to [induce|produce|provoke|establish a model of] {O}"
    - "{O} [is|was] a [|common|rare|serious|known|dose-limiting|well-recognized] [side effect|adverse effect|complication|toxicity|adverse reaction] of <use_of>"
    - "the [most common|main|major|most frequent] <harms> [of|with|related to] {S} [were|are|included] {O}"
    - "<exposure> [is|was|has been] [associated with|linked to] [|an increased risk of|a higher incidence of|the development of] {O}"
    - "<exposure> [increases|increased|raised|doubles] the [risk|incidence|frequency|severity] of {O}"
    - "{S} is [a|the|an important|a common] [cause of|risk factor for|causative agent of] {O}"
    - "{O} [resolved|improved|disappeared|subsided] [after|on|when] [{S} was stopped|discontinuation of {S}|withdrawal of {S}|{S} was discontinued|stopping {S}]"
    - "{S} [was stopped|was discontinued|was withdrawn|had to be reduced] [because of|due to|owing to] {O}"
    - "{O} was more [common|frequent] [with {S}|in the {S} group] than with placebo"
    - "{S}[, but not {N},| but not {N}|, unlike {N},] <caused> {O}"
    - "{S} <caused> {O}[ but not|, but not|, but no| without] {M}"
    - "{S} [<causes>|<caused>] {O}[,|] and {S2} [|<causes>] {O2}"
    - "{S} [<causes>|<caused>] {O} in <anyone> with {o}"
    - "{O} [have all been recorded|has been reported|are described|is recognized] as [<harms>|a complication] of {S} [therapy|use] in <patients> with {D}"
    - "[in|using] the {S} model of {O}, [neurons were counted|tissue was examined|expression was altered]"
    - "{S} {O} [in <anyone>|is dose related|is reversible|: a case report]"
    - "there [were more episodes|was a higher incidence|was an excess] of {O} in <anyone> <taking> {S}"
    - "[<harms>|treatment-related events] [with {S}|in the {S} arm] [included|consisted of|were mainly] {O}"
    - "{O} [was attributed to|was probably caused by|was related to|was a consequence of|complicated] <exposure>"
    - "{s} [did not affect|had no effect on|was measured in] {S}-induced {O}"
    - "[<use_of>|a higher {S} dose|{S} use] [was|is] associated with [a significantly higher risk of|<n> times higher odds for|greater odds of|more|a higher rate of|worse] {O} <ratio>"
    - "[among|in] <patients> with [{o}|{o} or {o}], <use_of> [was associated with a higher risk of|increased the likelihood of|was followed by more] {O} <ratio>"
    - "[the incidence of|discontinuations for|the rate of|withdrawals due to] {O} [|-related events] [was|were] [significantly higher|greater|more frequent|increased] [with {S}|in the {S} group] [|than with {s}|compared with {s}|than with placebo] <ratio>"
    - "{O} [was less frequent|occurred in fewer patients|was reported less often] with {s} than with {S}"
    - "{O} was more [frequent|common|severe] with {S} [than with|versus|compared with] {s}"
    - "{S} should be [discontinued|stopped|reduced|withheld] if {O} [occurs|develops|is observed]"
    - "<patients> [on|taking|receiving] {S} should be [monitored|watched|screened] for {O}"
    - "{O} [, and|, with] [fever|rash|abnormal tests] developed in <person>, who was [receiving|taking] {S} for {D}"
    - "[we report|we describe|this is] a case of {O} in <person> with {o} [after|during|following] <use_of>"
    - "{S} was [well tolerated|generally safe] in <patients> with {D}[, apart from|, except for|; the main toxicity was|, although some had] {O}"
    - "{S}-induced {O} [was accompanied by|is mediated by|involves|depends on|was associated with] [changes in|activation of|loss of|increased] [{s}|<finding>]"
    - "{S}-induced {O}[,| and] {S2}-induced {O2} [were <studied>|were compared|are common|were scored]"
    - "[<animals> were made|animals were rendered] {O} [by|with] {S}"
  negated:
    - "<exposure> [did not|does not|failed to] <cause> {O}"
    - "<exposure> [was|is] not [associated with|linked to|related to] [|an increased risk of] {O}"
    - "no [|cases of|signs of|evidence of] {O} [was observed|occurred|was seen|developed|was reported] [with {S}|after <exposure>|in <anyone> <taking> {S}]"
    - "[none of the|no] <patients> <taking> {S} [developed|experienced|had] {O}"
    - "[<no_evidence> {S} <causes>|there was no association between {S} and|{S} was given without|{S} is free of] {O}"
    - "[she|he|the patient] [takes|is on|is tolerating] {S} [and denies|and has no|without|and reports no] {O}"
    - "[denies|no|negative for] {O} [on|since starting|with] {S}"
  uncertain:
    - "<aim> [whether {S} <causes>|the association between {S} and|whether {S} increases the risk of] {O}"
    - "[it is unclear whether|we hypothesized that|it is not known whether] {S} <causes> {O}"
    - "[does {S} <cause> {O}?|{S} and the risk of {O}|the link between {S} and {O} remains controversial]"
    - "<exposure> [might|could possibly] <cause> {O}"

diagnoses:
  asserted:
    - "{S} [revealed|showed|demonstrated|confirmed|detected|disclosed|identified] [|a] {O}"
    - "{O} [was|is|can be] [diagnosed|confirmed|detected|demonstrated|identified] [by|with|on|using] {S}"
    - "{S} is [useful|accurate|sensitive|used|the gold standard|reliable|the method of choice] [for diagnosing|in the diagnosis of|for detecting|in screening for] {O}"
    - "the diagnosis of {O} [was made by|rests on|was confirmed by|is based on] {S}"
    - "{S} had a sensitivity of <n>% for {O}"
    - "{S}, but not {N}, [detected|revealed] {O}"
  negated:
    - "{S} [did not|failed to|cannot] [reveal|show|detect|identify|diagnose] {O}"
    - "{S} [showed no|revealed no evidence of|was negative for|ruled out|is not useful for diagnosing|is unreliable in detecting] {O}"
  uncertain:
    - "<aim> the [accuracy|value|role] of {S} [in the diagnosis of|for detecting] {O}"
    - "[{S} <may> help to detect|{S} in the diagnosis of|{S} was ordered to rule out] {O}"

none:
  asserted:
    - "[serum|plasma|urinary|blood|brain|tissue] {S} [|levels|concentrations] [were measured|were elevated|were lower|were determined|increased|decreased|were normal] in [|<anyone> with] {O}"
    - "[levels|concentrations|the activity|expression|excretion|metabolism|uptake|secretion] of {S} [was increased|was reduced|was <studied>|did not differ|was abnormal] in [|<anyone> with] {O}"
    - "<anyone> with {O} had [higher|lower|normal|elevated] [|serum|plasma] {S} [|levels]"
    - "{O} [was assessed by|was accompanied by|is characterized by|was indicated by] [increased|decreased|elevated|changes in] {S} [|levels]"
    - "{S} [levels correlated with|is a marker of|levels predict|plays a role in|is involved in the pathogenesis of|signaling is altered in] {O}"
    - "{S} [receptors|metabolism|transport|synthesis|binding|neurons|deficiency|release] in {O}"
    - "<patients> [with {O} or <taking> {S}|<taking> {S} and those with {O}] were excluded"
    - "[we adjusted for|data were collected on|we recorded|covariates included] [age, sex,|] [{O} and use of {S}|{S} use and {O}]"
    - "{O} [resistant|refractory|unresponsive] to {S} [is common|was <studied>|is a growing problem]"
    - "{S}[-resistant|-refractory|-sensitive|-dependent|-positive|-deficient] {O} [is common|was <studied>|cells were cultured]"
    - "the pharmacokinetics of {S} [were <studied>|are altered|were similar] in <patients> with {O}"
    - "{O} cells were [stained with|washed with|cultured in|labelled with] {S}"
    - "<animals> with {O} were anesthetized with {S}"
    - "[he has a history of|her mother had|past history includes] {O} [and is allergic to|and has never used] {S}"
    - "{S} [inhibits|blocks|binds|activates|phosphorylates|regulates] [a protein|an enzyme|the receptor|a kinase|<finding>][, which is| that is] [mutated|increased|abnormal|implicated|overexpressed] in {O}"
    - "{S} [is|are|was|were] [expressed at high levels|found|deposited|reduced|elevated|depleted|detected|overexpressed] in [{O} brains|the brain in {O}|{O} tissue|<patients> with {O}|{O} lesions]"
    - "[changes|vacuoles|lesions|the pattern] [seen|produced|observed] after {S} [resembled|differed from|were similar to] those [of|in] {O}"
    - "{S} [contributes to|explains|alters|influences|is linked to] [changes in|variation in|] [the gut microbiota|<finding>|body composition] [among|in] {O} patients"
    - "{S} [has effects on|is involved in|regulates|modulates|is a mediator of] {O}"
    - "{O} <animals> and controls [responded similarly to|did not differ in their response to|showed the same uptake of] {S}"
    - "[airway responsiveness to|the response to inhaled|provocation with|a challenge with|sensitivity to|skin tests with] {S} [was measured|was increased|was greater|was performed|was compared] in [<patients> with {O}|{O} subjects]"
    - "[<patients> with {O}|{O} subjects] [were challenged with|inhaled increasing doses of|were tested with|were more sensitive to|reacted to] {S}"
    - "{S} [imaging|binding|staining|labelling|clearance|tolerance tests] in [|<patients> with] {O}"
    - "[after|following] {S}, [<finding>|titers|scores|costs] [against|for|in] {O} [varied with age|were recorded|decreased over time]"
    - "<patients> with {O} were more likely to [be older, to smoke and to use|report use of|have had] {S}"
    - "[risk factors|predictors|independent variables] [included|were] [age, {O} and {S}|{S}, {O} and male sex]"
    - "[{S} is|{S} and related compounds are] [synthesized|degraded|taken up|released|oxidized] by {O} cells"
