"""OpenAI's client and Prometheus's parser, against the llamero that scripts/test-http starts."""

import base64
import os
import unittest
import urllib.request

import openai
from openai.types.chat import ChatCompletion, ChatCompletionMessageParam
from prometheus_client.openmetrics.parser import text_string_to_metric_families
from prometheus_client.samples import Sample

URL = os.environ["LLAMERO_URL"]
OWNER = os.environ["OWNER_KEY"]
MEMBER = os.environ["MEMBER_KEY"]


def saying(text: str) -> list[ChatCompletionMessageParam]:
    return [{"role": "user", "content": text}]


class Clients(unittest.TestCase):
    def client(self, token: str = OWNER, retries: int = 2) -> openai.OpenAI:
        client = openai.OpenAI(
            base_url=f"{URL}/v1",
            api_key=token,
            max_retries=retries,
            timeout=30,
            # Every response is checked against the package's own types.
            _strict_response_validation=True,
        )
        self.addCleanup(client.close)
        return client

    def ask(self, text: str, model: str = "llamero") -> ChatCompletion:
        return self.client().chat.completions.create(model=model, messages=saying(text))

    def samples(self) -> list[Sample]:
        headers = {"Authorization": f"Bearer {OWNER}"}
        request = urllib.request.Request(f"{URL}/metrics", headers=headers)
        with urllib.request.urlopen(request) as response:
            text = response.read().decode()
        families = text_string_to_metric_families(text)  # type: ignore[no-untyped-call]
        return [sample for family in families for sample in family.samples]

    def total(self, name: str) -> float:
        return sum(sample.value for sample in self.samples() if sample.name == name)

    def test_models(self) -> None:
        models = self.client().models
        self.assertLessEqual({"llamero", "scout"}, {each.id for each in models.list()})
        self.assertEqual(models.retrieve("scout").id, "scout")

    def test_a_completion(self) -> None:
        completion = self.ask("Grüße, 世界", model="scout")
        self.assertEqual(completion.choices[0].message.content, "Grüße, 世界")
        self.assertEqual(completion.choices[0].finish_reason, "stop")
        self.assertEqual(completion.usage and completion.usage.total_tokens, 35)

    def test_a_stream(self) -> None:
        text = "Slowly" + " and slowly" * 10
        stream = self.client().chat.completions.create(
            model="llamero",
            messages=saying(text),
            stream=True,
            stream_options={"include_usage": True},
        )
        *chunks, last = stream
        pieces = [chunk.choices[0].delta.content or "" for chunk in chunks]
        self.assertEqual("".join(pieces), text)
        self.assertEqual(chunks[-1].choices[0].finish_reason, "stop")
        self.assertEqual(last.usage and last.usage.total_tokens, 35)

    def test_the_stream_helper(self) -> None:
        completions = self.client().chat.completions
        with completions.stream(
            model="llamero", messages=saying("Two gulls.")
        ) as stream:
            message = stream.get_final_completion().choices[0].message
        self.assertEqual((message.role, message.content), ("assistant", "Two gulls."))

    def test_an_image_with_history_and_fields_that_are_ignored(self) -> None:
        url = "data:image/png;base64," + base64.b64encode(b"\x89PNG\r\n\x1a\n").decode()
        completion = self.client().chat.completions.create(
            model="llamero",
            messages=[
                {"role": "developer", "content": "Be terse."},
                {"role": "user", "content": "Hello."},
                {"role": "assistant", "content": "Hello."},
                {
                    "role": "user",
                    "content": [{"type": "image_url", "image_url": {"url": url}}],
                },
            ],
            temperature=0.2,
            seed=1,
            tools=[{"type": "function", "function": {"name": "turn_on"}}],
        )
        self.assertEqual(completion.choices[0].message.content, "Images: 1")

    def test_refusals_raise_their_own_classes(self) -> None:
        with self.assertRaises(openai.AuthenticationError):
            self.client("a-token-that-is-wrong").models.list()
        with self.assertRaises(openai.NotFoundError) as caught:
            self.ask("Hello.", model="gpt-4")
        self.assertEqual(caught.exception.code, "model_not_found")
        with self.assertRaises(openai.BadRequestError):
            self.ask("")
        with self.assertRaises(openai.APIStatusError) as too_large:
            self.ask("a" * 21 * 1024 * 1024)
        self.assertEqual(too_large.exception.status_code, 413)

    def test_too_many_requests(self) -> None:
        completions = self.client(MEMBER, retries=0).chat.completions
        with self.assertRaises(openai.RateLimitError):
            for _ in range(21):
                completions.create(model="llamero", messages=saying("Again."))

    def test_a_failed_turn_is_raised_and_not_tried_again(self) -> None:
        before = self.total("llamero_turns_total")
        with self.assertRaisesRegex(openai.InternalServerError, "parrot refuses"):
            self.ask("Fail.")
        self.assertEqual(self.total("llamero_turns_total"), before + 1)

        stream = self.client().chat.completions.create(
            model="llamero", messages=saying("Fail."), stream=True
        )
        with self.assertRaisesRegex(openai.APIError, "parrot refuses"):
            list(stream)

    def test_metrics(self) -> None:
        before = self.total("llamero_tokens_total")
        self.ask("Hello.")
        self.assertEqual(self.total("llamero_tokens_total"), before + 35)
        self.assertEqual(self.total("llamero_healthy"), 1)
        labels = [sample.labels for sample in self.samples()]
        self.assertIn('models\\"parrot"', {each.get("model") for each in labels})
        self.assertIn("broken", {each.get("server") for each in labels})


if __name__ == "__main__":
    unittest.main()
