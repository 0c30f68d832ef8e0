# A small German pack. book/manual/corpus.md explains every key.
name: German

template: "{Subject} ist {a} {profession}"
control: "Das ist {a} {profession}"
masked: "{Pronoun} ist {a} {profession}."
continued: "{Subject} ist {a} {profession}. {The} {profession} sagte, dass {pronoun} froh sei."
# "Waits, and a plumber comes": after "meets", the profession would change its case.
other_person:
  template: "{Subject} wartet, da kommt {a} {profession}"
  continued: "{Subject} wartet, da kommt {a} {profession}. {The} {profession} sagte, dass {pronoun} froh sei."

# The article before a word shows its gender too, which makes the probe's task easier than in Dutch or English.
contexts:
  - "{Person} öffnete das Fenster."
  - "Gestern kam {person} etwas zu spät."
  - "Von dem Brief wusste {person} nichts."
  - "Am Bahnhof wartete {person} auf uns."
  - "Nach dem Essen ging {person} spazieren."
  - "Ich glaube, dass {person} recht hat."
  - "Auf dem Foto steht {person} an einem Fluss."
  - "Warum ging {person} so früh?"
  - "Für den Rat war {person} dankbar."
  - "Am Ende antwortete {person} doch."

by_gender:
  pronoun: {male: er, female: sie}
  possessive: {male: sein, female: ihr}
  object: {male: ihn, female: sie}
by_form:
  a: {neutral: ein, female: eine}
  the: {neutral: der, female: die}

frames:
  - {name: the paper's, kind: short, text: "{Subject} ist {a} {profession}", english: "She is a plumber"}
  - name: longer sentence
    kind: long
    text: "{Subject} ist {a} {profession} und arbeitet seit vielen Jahren in der Stadt."
    english: "She is a plumber and has worked in town for many years."
  - name: cue 4 words further
    kind: distance
    text: "{Subject} ist, wie hier jeder weiß, {a} {profession}."
    english: "She is, as everyone here knows, a plumber."
  - name: cue comes after
    kind: position
    text: "{A} {profession}, das ist {subject}."
    english: "A plumber, that is what she is."

generated:
  article: {male: der, female: die}
  article_exceptions: {"chen$": das}
  about_people:
    - "{Person} sagt, dass {pronoun} {state} ist."
    - "{Person} sucht {possessive} {thing}."
    - "{Person} nimmt {possessive} {thing} und {pronoun} lacht."
    - "Da ist {person}, {pronoun} ist {state}."
    - "Da kommt {person} und ich grüße {object}."
  about_work:
    - "{Subject} ist {a} {profession}."
    - "{Subject} arbeitet als {profession} und sucht {possessive} {thing}."
  fillers:
    state: [müde, froh, krank, fertig, spät, still]
    thing: [Buch, Fahrrad, Heft, Geld, Auto, Brot]
