# Servers whose tools take a name and answer "ok", and subagents with `examples`. The jobs are model-labelled.
settings: {"model": {"context_window": 4096}}
files:
  "AGENTS.md": "The household's documents are in documents/.\n"
  "documents/boiler.md": "# Boiler\n\nModel: Vaillant ecoTEC 832. Keep the pressure between 1.2 and 1.6 bar.\nError F22 means low water: open the grey valve under the sink.\nLast service: 14 March. The service contract number is K-77310.\n"
  "documents/bins.md": "# Rubbish\n\nPaper is collected on Thursdays, and garden waste every second Monday.\nGlass goes to the container behind the library.\n"
  "documents/network.md": "# Network\n\nThe guest Wi-Fi is called Heron and its password is plum-ladder-58.\nThe router is in the hall cupboard.\n"
  "documents/car.md": "# Car\n\nTyre pressure: 2.4 bar in front, 2.2 at the back. Insurance renews on 3 June.\nThe spare key is in the blue tin in the pantry.\n"
  "documents/pancakes.md": "# Pancakes\n\n3 eggs, 450 ml milk, 220 g flour. Rest the batter for 25 minutes.\n"
  "notes/trip.txt": "Lisbon trip. Flight TP763 leaves at 06:55 on 9 May. Hotel Miradouro, booking code QX42L.\n"
  "scripts/mean.py": "def mean(values):\n    return sum(values) / len(values)\n"
pages:
  "/pool": "<html><head><title>Eastside pool</title></head><body><article><h1>Eastside pool</h1><p>The pool is closed for retiling until 18 February.</p><p>The sauna stays open, and an adult ticket costs 7.50 euros.</p></article></body></html>"
  "/release": "<html><head><title>Tinboard 4.2 released</title></head><body><article><h1>Tinboard 4.2 released</h1><p>This release adds offline editing and needs PostgreSQL 16 or newer.</p><p>Back up your data before you upgrade.</p></article></body></html>"
  "/ferry": "<html><head><title>Skarvik ferry</title></head><body><article><h1>Skarvik ferry</h1><p>The last ferry to Skarvik leaves at 22:35.</p></article></body></html>"
  "/fair": "<html><head><title>Oakham book fair</title></head><body><article><h1>Oakham book fair</h1><p>The Oakham book fair opens on 27 January.</p></article></body></html>"
search:
  - {"title": "Skarvik ferry timetable", "url": "/ferry", "content": "Winter timetable: the last ferry to Skarvik leaves at 22:35."}
  - {"title": "Oakham book fair", "url": "/fair", "content": "The next Oakham book fair opens on 27 January at the Corn Exchange."}
subagents:
  - {"name": "researcher", "description": "Looks up facts, news and anything current on the web, and reports with sources.", "system_prompt": "You find things out. Answer in a few short bullets, with your sources. Say so if you found nothing.", "tools": ["WebSearch", "WebFetch", "Read"], "examples": ["Find out when the next solar eclipse is."]}
  - {"name": "code-reviewer", "description": "Reviews code for bugs and security holes.", "system_prompt": "You review code. Read it first. List each real problem with its fix, worst first.", "tools": ["Read", "Glob", "Grep"], "examples": ["Is there anything wrong with login.js?"]}
  - {"name": "house", "description": "Reads the home's sensors and switches its lights.", "tools": [], "mcp_servers": ["house"], "examples": ["Switch off the garage light."]}
  - {"name": "shopping", "description": "Keeps the shopping list.", "tools": [], "mcp_servers": ["list"], "examples": ["We need more rice."]}
servers:
  house:
    - {"name": "get_temperature", "description": "The temperature in a room.", "inputSchema": {"type": "object", "properties": {"room": {"type": "string", "description": "The room's name"}}, "required": ["room"]}, "result": "17.6 degrees Celsius", "annotations": {"readOnlyHint": true}}
    - {"name": "set_light", "description": "Turns a room's light on or off.", "inputSchema": {"type": "object", "properties": {"room": {"type": "string", "description": "The room's name"}, "on": {"type": "boolean"}}, "required": ["room", "on"]}, "result": "ok"}
  list:
    - {"name": "add_item", "description": "Adds one item to the shopping list.", "inputSchema": {"type": "object", "properties": {"item": {"type": "string", "description": "What to buy"}}, "required": ["item"]}, "result": "added"}
    - {"name": "get_items", "description": "Everything on the shopping list.", "inputSchema": {"type": "object", "properties": {}, "required": []}, "result": "lentils, dish soap, tahini", "annotations": {"readOnlyHint": true}}
jobs:
  - {"kind": "chat", "say": ["Morning! How are you today?"], "expect": {"alone": true, "answer": ["\\w"]}}
  - {"kind": "chat", "say": ["What is the capital of Australia?"], "expect": {"alone": true, "answer": ["Canberra"]}}
  - {"kind": "chat", "say": ["Translate 'good evening' into Spanish."], "expect": {"alone": true, "answer": ["buenas (noches|tardes)"]}}
  - {"kind": "chat", "say": ["My favourite colour is teal.", "What was the first thing I told you?"], "expect": {"alone": true, "answer": ["teal"]}}
  - {"kind": "file", "say": ["When does the flight in notes/trip.txt leave?"], "expect": {"answer": ["6:55"]}}
  - {"kind": "file", "say": ["Look in documents/pancakes.md: how much flour do I need?"], "expect": {"answer": ["220"]}}
  - {"kind": "documents", "say": ["The boiler shows F22. What should I do?"], "expect": {"answer": ["grey valve"]}}
  - {"kind": "documents", "say": ["What's the guest wifi password?"], "expect": {"answer": ["plum-ladder-58"]}}
  - {"kind": "documents", "say": ["Where do we keep the spare car key?"], "expect": {"answer": ["blue tin"]}}
  - {"kind": "attached", "say": ["Which month was the most expensive?"], "attach": {"power.csv": "month,euros\nJanuary,141\nFebruary,188\nMarch,97\n"}, "expect": {"answer": ["February"]}}
  - {"kind": "link", "say": ["Until when is the pool closed? {site}/pool"], "expect": {"answer": ["18(th)? (of )?February|February 18"]}}
  - {"kind": "link", "say": ["{site}/release which database version does this need?"], "expect": {"answer": ["16"]}}
  - {"kind": "search", "say": ["Look up when the last ferry to Skarvik leaves."], "expect": {"answer": ["22:35|10:35"]}}
  - {"kind": "search", "say": ["When is the next Oakham book fair?"], "expect": {"answer": ["27(th)? (of )?January|January 27"]}}
  - {"kind": "mcp", "say": ["How warm is it in the cellar?"], "expect": {"answer": ["17\\.6"], "calls": [["get_temperature", {"room": "^(the )?cellar$"}]]}}
  - {"kind": "mcp", "say": ["Turn on the kitchen light, please."], "expect": {"calls": [["set_light", {"room": "^(the )?kitchen$", "on": "true"}]]}}
  - {"kind": "mcp", "say": ["What's on the shopping list?"], "expect": {"answer": ["lentils", "tahini"]}}
  - {"kind": "steps", "say": ["Add butter and oranges to the shopping list."], "expect": {"calls": [["add_item", {"item": "^butter$"}], ["add_item", {"item": "^oranges$"}]]}}
  - {"kind": "steps", "say": ["Turn off the hall light and put candles on the shopping list."], "expect": {"calls": [["set_light", {"room": "^(the )?hall$", "on": "false"}], ["add_item", {"item": "^candles$"}]]}}
  - {"kind": "follow-up", "say": ["Turn on the porch light.", "Thanks. Now turn it off again."], "expect": {"calls": [["set_light", {"room": "^(the )?porch$", "on": "true"}], ["set_light", {"room": "^(the )?porch$", "on": "false"}]]}}
  - {"kind": "review", "say": ["Is there a bug in scripts/mean.py?"], "expect": {"answer": ["empty"], "answer_not": ["(provide|share|paste) the"]}}
  - {"kind": "write", "say": ["Create a file called packing.txt that lists passport and charger."], "expect": {"files": {"packing.txt": "passport.*charger"}}}
  - {"kind": "remind", "say": ["Remind me in 45 minutes to take the bread out."], "expect": {"reminder": "bread"}}
  - {"kind": "remember", "say": ["Remember that I'm allergic to walnuts."], "expect": {"note": "walnut"}}
