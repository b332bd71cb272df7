# Cases for the starter home, model-labelled, that played no part in tuning the built-in prompts.

# Small talk and common knowledge need no helper.
- {prompt: "Good morning, everyone!", agent: none, tools: []}
- {prompt: "What is the capital of Italy?", agent: none, contains: Rome}
- {prompt: "That was really helpful, cheers.", agent: none, tools: []}

# Routing
- {prompt: "What are people reporting about the new Debian release?", agent: researcher}
- {prompt: "Search the web for the current price of copper.", agent: researcher}
- {prompt: "Word a thank-you card for my aunt.", agent: writer}
- {prompt: "Compose a letter that cancels my gym membership.", agent: writer}
- {prompt: "Write the word done into status.txt.", agent: general-purpose}
- {prompt: "Run the command uptime for me.", agent: general-purpose}
- prompt: "Organise a multi-step project: research password managers, draft a mail about them to the family, and write a plan to switch."
  agent: coordinator

# Whole chains, through tools to the answer
- prompt: "According to examples/opening-hours.md, what is the laser cutter called?"
  tools: Read
  contains: Beatrix
- prompt: "Open examples/opening-hours.md and tell me on which weekday we are open."
  tools: Read
  contains: Tuesday
- prompt: "What is the function in examples/average.py called?"
  tools: Read
  contains: average
- prompt: "Is there a bug in examples/average.py? What input would crash it?"
  tools: Read
  contains: empty

# Arguments and follow-ups
- prompt: "Every Sunday at 19:00, tell me to put the recycling out."
  calls: [{tool: Schedule, arguments: {text: recycling, when: sunday}}]
- prompt: "Make a note that the meter is in the basement."
  calls: [{tool: Remember, arguments: {text: basement}}]
- {after: "Name a fruit that is yellow.", prompt: "Say that in French.", agent: none, tools: []}
- {prompt: "Sell my old sofa for me.", agent: none, tools: []}
