"""Who may play on a server: its host, and the participants of studies. A link is a secret token.

The links are kept in the games' folder, with the port and the seeds that were dealt, so that a restart changes nothing.
"""

import os
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cluedo_agents.play.sheets import SHEETS
from cluedo_env import CluedoError, Rules, checks
from cluedo_env.errors import brief
from cluedo_env.files import blaming, read_json, write_json
from cluedo_env.game.record import stored_rules
from cluedo_env.variant.names import LANGUAGES

FILE_NAME = ".cluedo-links"
FORMAT = 1
MAX_PARTICIPANTS = 1000
_MAX_BYTES = 64 << 20
_LABEL = re.compile(r"\w[\w-]{0,39}")  # it names a folder
_TOKEN = re.compile(r"[\w-]{32}", re.ASCII)


@dataclass(frozen=True)
class Setup:
    """What the host's lobby starts from, and what a participant plays."""

    rules: Rules
    against: tuple[str, ...]
    sheet: str
    adviser: str | None
    language: str


@dataclass(frozen=True)
class Link:
    token: str
    setup: Setup
    label: str | None = None
    """The participant's. The host has none."""


def labels_in(texts: Sequence[str]) -> list[str]:
    """Participants' labels as typed: lists such as `anna,ben`, or a number of them, who become p1, p2 and so on."""
    labels = [label.strip() for text in texts for label in re.split("[,;\n]", text) if label.strip()]
    if len(labels) == 1 and labels[0].isdecimal():
        count = checks.whole(int(labels[0][:9]), "the number of --participants", 1, MAX_PARTICIPANTS)
        labels = [f"p{number}" for number in range(1, count + 1)]
    if texts and not labels:
        raise CluedoError("--participants names nobody; give labels such as anna,ben, or a number")
    return labels


class Links:
    def __init__(self, folder: Path, setup: Setup) -> None:
        """`setup` is the command line's. Nothing is written before `save`."""
        self.folder, self._path = folder, folder / FILE_NAME
        self.host, self.port = Link(secrets.token_urlsafe(24), setup), 0
        self.participants: dict[str, Link] = {}  # by label in lower case, as some file systems ignore case
        self.seeds: set[int] = set()
        self._read()

    def _read(self) -> None:
        """Take in what the file has, which another server on the folder may have added to."""
        if not self._path.exists():
            return
        content = read_json(self._path, _MAX_BYTES)
        with blaming(self._path):
            checks.version(content, "the file", FORMAT)
            found = checks.fields(content, "the file", ["format", "token", "port", "seeds", "studies"])
            self.host = Link(_token(found["token"]), self.host.setup)
            self.port = self.port or checks.whole(found["port"], "the port", 0, 65535)
            self.seeds.update(map(checks.seed, checks.items(found["seeds"], "the seeds", 0, _MAX_BYTES)))
            for study in checks.items(found["studies"], "the studies", 0, MAX_PARTICIPANTS):
                self.participants |= {_key(link.label): link for link in _links_of(study)}

    def invite(self, labels: Sequence[str], setup: Setup) -> None:
        """Give a link to each of these who has none."""
        for label in labels:
            link = self.participants.setdefault(_key(label), Link(secrets.token_urlsafe(24), setup, label))
            if link.label != label:
                raise CluedoError(f"the labels {link.label} and {label} differ only in case; use one of them")
            if changed := [name for name, value in vars(setup).items() if value != getattr(link.setup, name)]:
                raise CluedoError(
                    f"the link of {label} was made with another setting of {' and '.join(changed)}; "
                    "leave out --participants to serve the study as it is, or give new labels for a new one"
                )
        if len(self.participants) > MAX_PARTICIPANTS:
            raise CluedoError(f"a folder takes at most {MAX_PARTICIPANTS:,} participants; give another --save")

    def find(self, token: str) -> Link | None:
        links = [self.host, *self.participants.values()]
        return next((link for link in links if secrets.compare_digest(token.encode(), link.token.encode())), None)

    def take_seed(self, first: int) -> int:
        """The first seed from this one on that has dealt no game in this folder."""
        self._read()
        while (first := first & checks.MAX_SEED) in self.seeds:
            first += 1
        self.seeds.add(first)
        self.save()
        return first

    def save(self) -> None:
        self._read()
        studies: dict[Setup, dict[str | None, str]] = {}
        for link in self.participants.values():
            studies.setdefault(link.setup, {})[link.label] = link.token
        content = {"format": FORMAT, "token": self.host.token, "port": self.port, "seeds": sorted(self.seeds)}
        content["studies"] = [
            vars(setup) | {"rules": setup.rules.to_json(), "participants": tokens} for setup, tokens in studies.items()
        ]
        self.folder.mkdir(parents=True, exist_ok=True)
        mask = os.umask(0o077)  # the tokens are for this account's eyes only
        try:
            write_json(self._path, content)
        finally:
            os.umask(mask)


def _key(label: object) -> str:
    if not isinstance(label, str) or not _LABEL.fullmatch(label):
        raise CluedoError(
            f"cannot use the label {brief(label)}; a label has up to 40 letters, digits, - and _, "
            "and commas part one from the next"
        )
    return label.casefold()


def _token(token: object) -> str:
    if not isinstance(token, str) or not _TOKEN.fullmatch(token):
        raise CluedoError("a token is damaged; restore a copy")
    return token


def _links_of(study: Any) -> list[Link]:
    found = checks.fields(study, "a study", ["rules", "against", "sheet", "adviser", "language", "participants"])
    rules = stored_rules(found["rules"], "a study")
    setup = Setup(
        rules,
        tuple(map(str, checks.items(found["against"], "a study's rivals", rules.players - 1, rules.players - 1))),
        checks.choice(found["sheet"], "sheet", SHEETS),
        None if found["adviser"] is None else str(found["adviser"]),
        checks.choice(found["language"], "language", LANGUAGES),
    )
    if not isinstance(found["participants"], dict):
        raise CluedoError("a study's participants must be labels with their tokens; restore a copy")
    return [Link(_token(token), setup, label) for label, token in found["participants"].items()]
