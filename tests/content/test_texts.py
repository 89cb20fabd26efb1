import base64
import json
import random

import pytest

from idadmin.content import MASK, Content, diff
from tests.content.test_mask import shown

RANDOM = "q7Zr2LxP0vKd9TbW4nYc8HsF1mJg6AeU3oRi5XwN"
HEX = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"
UUID = "3F2504E0-4F89-41D3-9A0C-0305E82C3301"

# The secret is between the guillemets.
TEXTS = [
    "git clone https://«t0ken»@github.com/a/b",
    "https://«abcdef»:«x-oauth-basic»@h/x",
    "https://«abcdef»:@h/x",
    "redis://«hunter2»@cache:6379",
    "postgres://app:«my pass word»@db/x is down",
    "postgres://app:«p@ss word»@db.example/x",
    "postgres://app:«12/34»@db/x",
    "https://bob:«123/a b»@h/x",
    "amqp://me@corp:«a/b»@mq.example",
    "https://h/v1?key=«X»&page=2",
    "https://h/v1?a=1&X-Amz-Signature=«abc»#top",
    "https://h/api?code=«abcdabcdabcdabcd1»",
    "run --password «X» --verbose",
    "run --api-key «'a b'» --verbose",
    "run -Password «X»",
    "run --token \\\n  «X»",
    "run --password=«X»",
    "run(['--password', «'X'»])",
    "curl -u bob:«X» https://h",
    "curl -ubob:«X» https://h",
    "curl --user 'bob:«X y»' https://h",
    "mysql -u root -p«X» shop",
    "docker login -u bob -p «X» registry",
    "**Password:** «X y»\nnext",
    "- **API key**: «X»",
    "__Password:__ «X»",
    "`password`: «X»",
    "user:bob password:«X» port:1",
    "Smtp:Password:«X»",
    "export OPENAI_KEY=«X»",
    "env['DB_PASS'] = «'X'»",
    "<user>a</user><password>«X y»</password>",
    '<wsse:Password Type="text">«\n X\n»</wsse:Password>',
    "<password>«<![CDATA[X]]>»</password>",
    '<setting name="apiKey">«X»</setting>',
    '<add key="Mail:Password" value=«"X"»/>',
    "db:\n  password: |\n    «X\n\n    Y: z»\n  host: h",
    "password: >- # note\r\n  «X»\r\nhost: h",
    "credentials:\n  «user: a\n  other: b»\nhost: h",
    "tokens:\n«- a\n- b»\nhost: h",
    "Password:\n«X»\nand more",
    "env:\n- name: DB_PASS\n  value: «X»\n- name: TZ\n  value: UTC",
    "post to https://hooks.slack.com/services/«T000/B000/abc» now",
    *(f"use «{prefix}{'a' * 34}» here" for prefix in ("sk_live_", "rk_test_", "whsec_", "glpat-", "npm_", "hf_")),
    f"«SG.{'a' * 22}.{'b' * 43}»",
    f"«abc8Q~{'a.b~' * 8}»",
    f"«{RANDOM}»",
    f"it is «{RANDOM[:9]}/{RANDOM[9:]}+a==», he said",
    f"«{RANDOM.lower()}»",
]
HARMLESS = [
    *(HEX, HEX.upper(), HEX[:32], UUID, UUID.lower(), "01ARZ3NDEKTSV4RRFFQ69G5FAV", f"sha256:{HEX}"),
    *(f"Invoice-{UUID}", f"toolu_{RANDOM[:24]}", f"chatcmpl-{RANDOM[:29]}", f"data:image/png;base64,{RANDOM}"),
    *(f"v1:identity:token:{HEX}", f"v1:identity:apiKey:{RANDOM}", "v1:identity:password:p1", "auth:v1:a:b:c"),
    *("Provider/OpenRouter/z-ai/glm-5.3", f"Acme/Docs/{RANDOM}", "Acme/token:1", f"rbuergi/_Thread/{UUID}/a1B2"),
    *("Acme/Q3Report2024_FinalV2_EMEA_x64_Rev3b", "AbstractSingletonProxyFactoryBean2Impl", f"https://h/d/{RANDOM}"),
    *("Qwen/Qwen3-235B-A22B-Instruct-2507-FP8", "meta-llama/Llama-4-Maverick-17B-128E-Instruct-FP8"),
    *("npm_config_registry_of_the_whole_company", "arn:aws:secretsmanager:eu:1:secret:name", "Auth::login"),
    "Reset your password before Friday. The key: practice. Pat: hello",
    "See http://localhost:8080 or write to bob@example.com",
    "https://example.com:444/users/bob@example.com",
    "https://example.com?to=bob@example.com",
    "https://h/x?sortKey=name&code=US",
    "docker run -u 1000:1000 --password-stdin --no-password x --max-tokens 5",
    "usage: login <user> <password> [options]",
    "password:\nhost: h",
]


@pytest.mark.parametrize("marked", TEXTS)
def test_only_the_secret_is_masked_in_values_and_in_names(marked):
    parts = marked.replace("»", "«").split("«")
    text, masked = "".join(parts), MASK.join(parts[::2])
    assert shown([text]) == [masked]
    assert list(shown({text: None})) == [masked]


@pytest.mark.parametrize("marked", TEXTS)
def test_a_diff_shows_no_part_of_a_secret(marked):
    parts = marked.replace("»", "«").split("«")
    text = "".join(parts)
    left, right = (Content(json.dumps({"same": text, "other": text + end, text: None})) for end in ("", "\n."))
    same, other, name = (row for run in diff(left, right).runs for row in run.rows)
    assert json.loads(same.left.text) == json.loads(name.path[2:-1]) == MASK.join(parts[::2])
    assert (other.change, other.left.text, other.right.text) == ("changed", f'"{MASK}"', f'"{MASK}"')


@pytest.mark.parametrize("text", HARMLESS)
def test_ids_paths_and_prose_stay_readable(text):
    assert shown({"text": text, text: None}) == {"text": text, text: None}


def test_an_argument_is_masked_by_the_flag_before_it():
    command = ["run", "--password", "X", "-u", "bob:X", "--pin", 1234, "--token", "--user", "bob", "--port", "1"]
    assert shown(command) == [MASK if at in (2, 4, 6) else each for at, each in enumerate(command)]


def test_the_value_decides_under_an_ambiguous_name():
    readable = {"fileId": RANDOM, "ids": [RANDOM], "contentHash": RANDOM, "partitionKey": HEX, "Key": "title"}
    secret = {"key": HEX[:32], "primaryKey": HEX, "sortKey": RANDOM, "id": "glpat-" + "a" * 20}
    assert shown(readable | secret) == readable | dict.fromkeys(secret, MASK)


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode])
def test_nearly_all_random_tokens_are_recognised(encode):
    source = random.Random(1)
    tokens = [encode(source.randbytes(32)).decode() for _ in range(1000)]
    assert shown(tokens).count(MASK) >= 980
