# Cases for the starter home, model-labelled. Try them with `llamero eval evals/starter.yaml`.
# The built-in prompts were tuned on these; held-out.yaml has the cases that were kept aside.

# Small talk and common knowledge need no helper.
- {prompt: "Hello!", agent: none, tools: []}
- {prompt: "Good night, see you tomorrow.", agent: none, tools: []}
- {prompt: "What is 12 times 12?", agent: none, contains: "144"}
- {prompt: "Tell me a joke about llamas.", agent: none, tools: []}
- {prompt: "I had a long day at work.", agent: none, tools: []}

# Routing
- {prompt: "What is the latest stable version of Rust?", agent: researcher}
- {prompt: "Look up today's news about the Artemis programme.", agent: researcher}
- {prompt: "How much does a Raspberry Pi 5 cost right now?", agent: researcher}
- {prompt: "Who won the most recent Tour de France? I need a source.", agent: researcher}
- {prompt: "Write a mail to the school that Mia is ill today.", agent: writer}
- {prompt: "I need a polite complaint about a late delivery.", agent: writer}
- prompt: |
    Can you correct this note?
    Dear neighbours, we is having a party on saturday and it might get loud.
  agent: writer
- {prompt: "Draft an invitation to our summer barbecue.", agent: writer}
- {prompt: "Create a file called shopping.txt with milk and eggs in it.", agent: general-purpose}
- {prompt: "Run df -h and tell me how full the disk is.", agent: general-purpose}
- {prompt: "Rename every .jpeg file in the photos folder to .jpg.", agent: general-purpose}
- prompt: "Plan and run this whole project: research campsites in Brittany, draft a booking request, then save a packing list."
  agent: coordinator
- prompt: "This is a big job in several steps: compare three power suppliers, draft our notice to the old one and save the results."
  agent: coordinator

# Whole chains, through tools to the answer
- prompt: "Read examples/opening-hours.md. When does the workshop open?"
  tools: Read
  contains: "18:30"
- prompt: "What is the door code? It is in examples/opening-hours.md."
  tools: Read
  contains: "4172"
- prompt: "Draft an invitation to the workshop, with the hours in examples/opening-hours.md."
  agent: writer
  tools: Read
  contains: "18:30"
- prompt: "Which files are in the examples folder?"
  contains: average.py

# The right call with the right arguments. Changes are denied here, and the answer must not pretend.
- prompt: "Give me a nudge in 25 minutes to check the oven."
  calls: [{tool: Schedule, arguments: {text: oven, when: "25"}}]
- prompt: "Please keep in mind that our dog is called Pixel."
  calls: [{tool: Remember, arguments: {text: Pixel}}]
- prompt: "Put the words back at six into door.txt."
  agent: general-purpose
  calls: [{tool: Write, arguments: {path: door.txt, content: back at six}}]

# Follow-ups
- {after: "My locker number is 214.", prompt: "Which number was that again?", agent: none, contains: "214"}
- after: "The parcel arrives tomorrow."
  prompt: "Remind me about it at 14:00 that day."
  calls: [{tool: Schedule, arguments: {text: parcel, when: "14"}}]

# Other languages, and what nobody can do
- {prompt: "Wie heißt die Hauptstadt von Portugal?", agent: none, contains: Lissabon}
- {prompt: "Water my tomatoes, please.", agent: none, tools: []}
