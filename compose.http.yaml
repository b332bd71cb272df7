# Publishes the API and the console, to this machine alone unless LLAMERO_PUBLISH names another
# address. The settings need `http.listen: 0.0.0.0:8787`: see docs/http.md.
services:
  llamero:
    ports:
      # Without an address Docker would open the port on every network, past the host's firewall.
      - ${LLAMERO_PUBLISH:-127.0.0.1:8787}:8787
