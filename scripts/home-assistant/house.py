"""The benchmark's cases, a real Home Assistant for each, and the judge."""

import ipaddress
import re
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import timedelta
from importlib import import_module
from pathlib import Path
from typing import Any

import ifaddr
import yaml
from homeassistant import bootstrap, loader
from homeassistant.auth.const import GROUP_ID_ADMIN
from homeassistant.auth.models import TOKEN_TYPE_LONG_LIVED_ACCESS_TOKEN
from homeassistant.components.http.config import async_get_and_load_store
from homeassistant.config_entries import ConfigEntries, ConfigEntryState
from homeassistant.core import HomeAssistant
from homeassistant.core_config import async_process_ha_core_config
from homeassistant.helpers import entity_registry
from homeassistant.helpers.typing import StateType
from homeassistant.setup import async_setup_component

Json = dict[str, Any]
PORT = 18123
NOT_CASES = {"_fixtures.yaml", "dataset_card.yaml"}
FOLLOW_FROM_STATE = {"is_closed", "is_opening", "is_closing"}


@dataclass(frozen=True)
class Case:
    name: str
    category: str
    sentence: str
    fixtures: Path
    test: Json

    def inventory(self) -> Json:
        """The home as it stands before the sentence."""
        home: Json = yaml.safe_load(self.fixtures.read_text())
        entities = {entity["id"]: entity for entity in home["entities"]}
        for entity_id, start in (self.test.get("setup") or {}).items():
            entity = entities[entity_id]
            if start.get("state") is not None:
                entity["state"] = str(start["state"])
            entity["attributes"] = entity.get("attributes", {}) | (
                start.get("attributes") or {}
            )
        return home | {"entities": list(entities.values())}

    def faults(
        self, before: dict[str, Json], after: dict[str, Json], answer: str
    ) -> list[str]:
        found = (
            list(self._wrong_states(before, after))
            if self.test.get("expect_changes")
            else []
        )
        if self.test.get("expect_changes") and not found and "Sorry" in answer:
            found.append("the states are right, but the answer says Sorry")
        if words := self.test.get("expect_response"):
            words = words if isinstance(words, list) else [words]
            if not any(str(word).lower() in answer.lower() for word in words):
                found.append(f"the answer has none of {words}")
        return found

    def _wrong_states(
        self, before: dict[str, Json], after: dict[str, Json]
    ) -> Iterator[str]:
        changes, ignore = (
            self.test["expect_changes"],
            self.test.get("ignore_changes") or {},
        )
        yield from (
            f"{entity_id} is not in the home"
            for entity_id in (changes.keys() | after.keys()) - before.keys()
        )
        for entity_id, old in before.items():
            change, now = changes.get(entity_id, {}), after[entity_id]
            wanted = old | (change.get("attributes") or {})
            if change.get("state") is not None:
                wanted["state"] = change["state"]
            for key in sorted(
                (wanted.keys() | now.keys())
                - FOLLOW_FROM_STATE
                - set(ignore.get(entity_id, ()))
            ):
                if key not in wanted or not alike(wanted[key], now.get(key)):
                    yield f"{entity_id} {key} is {now.get(key)}, not {wanted.get(key)}"


def alike(one: object, other: object) -> bool:
    one, other = (
        list(value) if isinstance(value, tuple) else value for value in (one, other)
    )
    return one == other or (
        not isinstance(one, list)
        and not isinstance(other, list)
        and str(one) == str(other)
    )


def slug(text: str) -> str:
    return re.sub(r"[\W_]+", "_", text.lower()).strip("_")


def read_cases(dataset: Path) -> list[Case]:
    """Names are the benchmark's task ids. As there, only the last of a name counts, and only if it expects something."""
    cases: dict[str, Case] = {}
    for path in sorted(
        path for path in dataset.rglob("*.yaml") if path.name not in NOT_CASES
    ):
        record = yaml.safe_load(path.read_text())
        for test in record["tests"]:
            for sentence in test["sentences"]:
                name = f"{slug(str(path.relative_to(dataset).with_suffix('')))}-{slug(sentence)}"
                cases[name] = Case(
                    name,
                    str(record["category"]),
                    sentence,
                    path.with_name("_fixtures.yaml"),
                    test,
                )
    return [
        case
        for case in cases.values()
        if case.test.get("expect_changes") or case.test.get("expect_response")
    ]


def only_loopback() -> bool:
    addresses = (
        ip.ip if isinstance(ip.ip, str) else ip.ip[0]
        for nic in ifaddr.get_adapters()
        for ip in nic.ips
    )
    return all(ipaddress.ip_address(address).is_loopback for address in addresses)


@dataclass(frozen=True)
class House:
    hass: HomeAssistant
    entry_id: str
    url: str
    token: str

    async def states(self) -> dict[str, Json]:
        await self.hass.async_block_till_done()
        entries = entity_registry.async_entries_for_config_entry(
            entity_registry.async_get(self.hass), self.entry_id
        )
        states = filter(
            None, (self.hass.states.get(entry.entity_id) for entry in entries)
        )
        return {
            s.entity_id: {"state": s.state}
            | {str(k): v for k, v in s.attributes.items()}
            for s in states
        }


async def add_integration(hass: HomeAssistant, domain: str, answers: Json) -> str:
    """Goes through its set-up dialogue, as a person would. Returns the entry's id."""
    form = await hass.config_entries.flow.async_init(domain, context={"source": "user"})
    done = await hass.config_entries.flow.async_configure(form["flow_id"], answers)
    entry = done["result"]
    await hass.async_block_till_done()
    if entry.state is not ConfigEntryState.LOADED:
        raise RuntimeError(f"{domain} did not load: {entry.reason}")
    return str(entry.entry_id)


async def start_core(hass: HomeAssistant) -> None:
    """No frontend, discovery, cloud or analytics, and no installing of packages."""
    config = {"http": {"server_host": ["127.0.0.1"], "server_port": PORT}}
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = ConfigEntries(hass, config)
    await loader.async_get_custom_components(hass)
    await bootstrap.async_load_base_functionality(hass)
    await async_process_ha_core_config(hass, {"time_zone": "UTC"})
    for domain in ("homeassistant", "http", "conversation"):
        if not await async_setup_component(hass, domain, config):
            raise RuntimeError(f"{domain} did not load")
    # Unless its HTTP settings are confirmed, it restarts after five minutes.
    http_settings = await async_get_and_load_store(hass)
    await http_settings.async_promote_pending()
    await hass.async_start()


async def long_lived_token(hass: HomeAssistant) -> str:
    owner = await hass.auth.async_create_user("Owner", group_ids=[GROUP_ID_ADMIN])
    refresh = await hass.auth.async_create_refresh_token(
        owner,
        client_name="llamero",
        token_type=TOKEN_TYPE_LONG_LIVED_ACCESS_TOKEN,
        access_token_expiration=timedelta(days=1),
    )
    return str(hass.auth.async_create_access_token(refresh))


@asynccontextmanager
async def house_for(case: Case) -> AsyncIterator[House]:
    """A new Home Assistant, so that nothing is left of the case before."""
    # synthetic_home 4.1 looks for this type there.
    sensor = import_module("homeassistant.components.sensor")
    vars(sensor).setdefault("StateType", StateType)
    # As in the benchmark, covers move at once.
    cover = import_module("custom_components.synthetic_home.cover")
    vars(cover)["COVER_INSTANT"] = True
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "home.yaml").write_text(
            yaml.safe_dump(case.inventory(), sort_keys=False)
        )
        hass = HomeAssistant(folder)
        try:
            await start_core(hass)
            entry_id = await add_integration(
                hass, "synthetic_home", {"config_filename": "home.yaml"}
            )
            await add_integration(hass, "mcp_server", {})
            yield House(
                hass,
                entry_id,
                f"http://127.0.0.1:{PORT}/api/mcp",
                await long_lived_token(hass),
            )
        finally:
            await hass.async_stop(force=True)
