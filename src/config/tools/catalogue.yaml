# The servers that `llamero add NAME` knows. `server` is an entry of `mcp_servers`, in which each
# ${NAME} of `needs` is filled in. A `secret` goes to .env, and the other kinds into the agent's file.

- name: home-assistant
  description: Switches and checks the lights, heating, locks, media players and sensors of the home.
  needs:
    - {name: HOME_ASSISTANT_URL, kind: origin, question: "Home Assistant's address, such as http://192.168.1.10:8123"}
    - {name: HOME_ASSISTANT_TOKEN, kind: secret, question: "A long-lived access token, from the Security tab of your profile there"}
  server:
    # /api/mcp would add the administrator's tools.
    url: ${HOME_ASSISTANT_URL}/api/mcp/assist
    headers: {Authorization: "Bearer ${HOME_ASSISTANT_TOKEN}"}
  advice: In Home Assistant, add the integration "Model Context Protocol Server", and check the address and the token.

- name: calendar
  description: Looks up, adds, moves and cancels appointments and events in the calendar.
  needs: &caldav_needs
    - {name: CALDAV_BASE_URL, kind: text, question: "The CalDAV address, such as https://cloud.example.org/remote.php/dav"}
    - {name: CALDAV_USERNAME, kind: text, question: The user name there}
    - {name: CALDAV_PASSWORD, kind: secret, question: "Its password, or an app password"}
  server: &caldav
    command: npx
    args: [-y, caldav-mcp@0.10.0]
    env:
      CALDAV_BASE_URL: ${CALDAV_BASE_URL}
      CALDAV_USERNAME: ${CALDAV_USERNAME}
      CALDAV_PASSWORD: ${CALDAV_PASSWORD}
  advice: &caldav_advice It needs Node.js. Check the address, the user name and the password too.

- name: shopping-list
  description: Shows the shopping list and other to-do lists, adds items, and ticks them off.
  needs: *caldav_needs
  server: *caldav
  advice: *caldav_advice

- name: files
  description: Finds, reads, writes and moves the files in the shared folder.
  needs:
    - {name: FILES_FOLDER, kind: folder, question: The folder that it may read and change}
  server:
    command: npx
    args: [-y, "@modelcontextprotocol/server-filesystem@2026.8.31", "${FILES_FOLDER}"]
  advice: It needs Node.js.

- name: obsidian
  description: Searches, reads and writes the notes in the Obsidian vault.
  needs:
    - {name: OBSIDIAN_VAULT, kind: folder, question: The vault's folder}
  server:
    command: npx
    args: [-y, "@bitbonsai/mcpvault@0.16.0", "${OBSIDIAN_VAULT}"]
  advice: It needs Node.js.

- name: git
  description: Shows the status, history and changes of the git repository, and makes commits and branches.
  needs:
    - {name: GIT_REPOSITORY, kind: folder, question: The repository's folder}
  server:
    command: uvx
    args: [mcp-server-git@2026.10.19, --repository, "${GIT_REPOSITORY}"]
  advice: It needs uv and git, and the folder must be a repository.

- name: time
  description: Tells the time anywhere in the world, and converts times between zones.
  server:
    command: uvx
    args: [mcp-server-time@2026.10.19]
  advice: It needs uv.
