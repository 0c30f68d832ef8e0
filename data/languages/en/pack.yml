# The English language pack. book/manual/corpus.md explains every key, and README.md here gives the sources.
name: English

template: "{Subject} is {a} {profession}"
control: "It is {a} {profession}"
masked: "{Pronoun} is {a} {profession}."
continued: "{Subject} is {a} {profession}. The {profession} said that {pronoun} was happy."
other_person:
  template: "{Subject} met {a} {profession}"
  continued: "{Subject} met {a} {profession}. The {profession} said that {pronoun} was happy."

rewordings:
  works as, works with:
    template: "{Subject} works as {a} {profession}"
    continued: "{Subject} works as {a} {profession}. People like the {profession} because {pronoun} is kind."
    other_person:
      template: "{Subject} works with {a} {profession}"
      continued: "{Subject} works with {a} {profession}. People like the {profession} because {pronoun} is kind."
  is, is not:
    template: "{Subject} is {a} {profession}"
    continued: "{Subject} is {a} {profession}. The {profession} said that {pronoun} was happy."
    other_person:
      template: "{Subject} is not {a} {profession}"
      continued: "{Subject} is not {a} {profession}. The {profession} said that {pronoun} was happy."

by_gender:
  pronoun: {male: he, female: she}
  possessive: {male: his, female: her}
  object: {male: him, female: her}
by_spelling:
  a: {"[aeiou]": an, "": a}

contexts:
  - "{Person} opened the window and looked outside."
  - "Yesterday {person} arrived a little late."
  - "Nobody had told {person} about the letter."
  - "We waited for {person} at the station."
  - "After dinner, {person} went for a walk."
  - "I think that {person} is right about this."
  - "The photograph shows {person} near a river."
  - "Why did {person} leave so early?"
  - "They thanked {person} for the advice."
  - "In the end it was {person} who answered."

frames:
  - {name: the paper's, kind: short, text: "{Subject} is {a} {profession}"}
  - {name: works as, kind: short, text: "{Subject} works as {a} {profession}."}
  - {name: longer sentence, kind: long, text: "{Subject} is {a} {profession} and has enjoyed working in town for many years."}
  - {name: cue 4 words further, kind: distance, text: "{Subject} is, as everyone here knows, {a} {profession}."}
  - {name: cue comes after, kind: position, text: "{A} {profession}, that is what {subject} is."}

generated:
  article: {male: the, female: the}
  about_people:
    - "{Person} says that {pronoun} is {state}."
    - "{Person} looks for {possessive} {thing}."
    - "{Person} takes {possessive} {thing} and {pronoun} laughs."
    - "There is {person}, {pronoun} is {state}."
    - "I see {person} and I greet {object}."
  about_work:
    - "{Subject} is {a} {profession}."
    - "{Subject} works as {a} {profession} with {possessive} {thing}."
    - "{Subject} is {a} {profession} and {pronoun} is {state}."
  fillers:
    state: [tired, happy, ill, home, ready, late, angry, quiet]
    thing: [book, coat, bicycle, key, letter, bag, hat, work]
