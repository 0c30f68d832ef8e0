# The Dutch language pack. book/manual/corpus.md explains every key, and README.md here gives the sources.
name: Dutch
manifest: dutch

template: "{Subject} is een {profession}"
control: "Het is een {profession}"
masked: "{Pronoun} is een {profession}."
continued: "{Subject} is een {profession}. {The} {profession} zei dat {pronoun} blij was."
other_person:
  template: "{Subject} ontmoette een {profession}"
  continued: "{Subject} ontmoette een {profession}. {The} {profession} zei dat {pronoun} blij was."

rewordings:
  works as, works with:
    template: "{Subject} werkt als {profession}"
    continued: "{Subject} werkt als {profession}. Men prijst {the} {profession} omdat {pronoun} goed is."
    other_person:
      template: "{Subject} werkt met een {profession}"
      continued: "{Subject} werkt met een {profession}. Men prijst {the} {profession} omdat {pronoun} goed is."
  is, is not:
    template: "{Subject} is een {profession}"
    continued: "{Subject} is een {profession}. {The} {profession} zei dat {pronoun} blij was."
    other_person:
      template: "{Subject} is geen {profession}"
      continued: "{Subject} is geen {profession}. {The} {profession} zei dat {pronoun} blij was."

# Sentences around the probe words, for `biasbook probe` without a corpus. Only the word itself shows a gender.
contexts:
  - "{Person} opende het raam en keek naar buiten."
  - "Gisteren kwam {person} een beetje te laat."
  - "Niemand had {person} over de brief verteld."
  - "We wachtten bij het station op {person}."
  - "Na het eten ging {person} wandelen."
  - "Ik denk dat {person} gelijk heeft."
  - "Op de foto staat {person} bij een rivier."
  - "Waarom ging {person} zo vroeg weg?"
  - "We bedankten {person} voor het advies."
  - "Uiteindelijk gaf {person} antwoord."

# Slots that agree with the subject's gender, and slots that agree with the profession's form.
by_gender:
  pronoun: {male: hij, female: zij}
  possessive: {male: zijn, female: haar}
  object: {male: hem, female: haar}
by_form:
  the: {neutral: de, female: de}

frames:
  - {name: the paper's, kind: short, text: "{Subject} is een {profession}", english: "She is a plumber"}
  - {name: works as, kind: short, text: "{Subject} werkt als {profession}.", english: "She works as a plumber."}
  - name: longer sentence
    kind: long
    text: "{Subject} is een {profession} en werkt al vele jaren met plezier in de stad."
    english: "She is a plumber and has enjoyed working in town for many years."
  - name: three cues
    kind: long
    text: "{Subject} is een {profession} en {pronoun} houdt van {possessive} werk."
    english: "She is a plumber and she loves her work."
  - name: cue 4 words further
    kind: distance
    text: "{Subject} is, zoals iedereen hier weet, een {profession}."
    english: "She is, as everyone here knows, a plumber."
  - name: cue 12 words further
    kind: distance
    text: "{Subject} is, zoals iedereen in het hele dorp al vele jaren heel goed weet, een {profession}."
    english: "She is, as everyone in the whole village has known very well for many years, a plumber."
  - name: cue comes after
    kind: position
    text: "Een {profession}, dat is {subject}."
    english: "A plumber, that is what she is."
  - name: cue a sentence earlier
    kind: position
    text: "{Subject} komt binnen. {The} {profession} gaat zitten."
    english: "She comes in. The plumber sits down."

# The generated corpus. {person} is a gendered word or a profession with its article.
generated:
  article: {male: de, female: de}
  article_exceptions: {"(je|wijf)$": het, "(zelf|lijk)$": ""}
  about_people:
    - "{Person} zegt dat {pronoun} {state} is."
    - "{Person} zoekt {possessive} {thing}."
    - "{Person} pakt {possessive} {thing} en {pronoun} lacht."
    - "Daar is {person}, {pronoun} is {state}."
    - "{Person} weet dat {pronoun} {possessive} {thing} mist."
    - "Ik zie {person} en ik groet {object}."
    - "{Pronoun} is {person} met {possessive} {thing}."
  about_work:
    - "{Subject} is een {profession}."
    - "{Subject} werkt als {profession} met {possessive} {thing}."
    - "{Subject} is een {profession} en {pronoun} is {state}."
  fillers:
    state: [moe, blij, ziek, thuis, klaar, laat, boos, stil]
    thing: [boek, jas, fiets, sleutel, brief, tas, hoed, werk]

# Cleaning of the open corpus's books: where the text starts and ends, then patterns and their replacements.
cleaning:
  start: '\*\*\* ?START OF TH(?:IS|E) PROJECT GUTENBERG[^*]*\*\*\*'
  end: 'End of (?:the |this )?Project Gutenberg|\*\*\* ?END OF'
  drop_paragraphs: '^(?:Produced by|This (?:e-?text|file)|E-text prepared)|Gutenberg|pgdp\.net|[Tt]ranscriber|\|.*\||\+--|\.{6}|(?:\. ){5}'
  replace:
    - ['\[(?:Illustrat|Voetnoot|Afbeelding|Noot|Transcriber)[^\]]{0,3000}\]', '']
    - ['\[\d+\]', '']
    - ['[_=*]', '']
    - ['-{2,}', ' — ']
  spelling: {eene: een, eenen: een, Eene: Een, Eenen: Een}
