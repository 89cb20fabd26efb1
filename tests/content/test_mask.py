import json

import pytest

from idadmin.content import MASK, Content, as_json, render

MARK = {"x-secret": True}


def shown(value, schema=None, **known):
    content = Content(json.dumps(value), schema and json.dumps(schema), **known)
    assert json.loads(as_json(content, reveal=True)) == value
    result = json.loads(as_json(content))
    assert render(content).masked == (result != value)
    return result


@pytest.mark.parametrize(
    "name",
    [
        *("apiKey", "api_key", "X-Api-Key", "APIKEY", "openAIApiKeys", "password", "PassWord", "dbpassword", "pwd"),
        *("tokenHash", "codeHash", "encryptedValue", "email", "primaryEmail", "E-Mail", "authorization", "accessToken"),
        *("connectionString", "privateKey", "AWS_SECRET_ACCESS_KEY", "clientSecret", "refreshTokens", "Set-Cookie"),
        *("openRouterKey", "OPENAI_KEY", "OPENAIKEY", "mistralKeys", "azure.key2", "stripeKeyBase64", "secondaryKey"),
        *("GITHUB_PAT", "pat", "adoPat", "REDIS_PASS", "adminPass", "REDISPASS", "pw", "dbPw", "rootpwd", "wifiPsk"),
    ],
)
def test_a_name_that_suggests_a_secret_is_masked_whatever_its_size(name):
    for value in ("", "x" * 99, ["a", "b"], {"a": 1}):
        assert shown({"deep": [{name: value}]}) == {"deep": [{name: MASK}]}


@pytest.mark.parametrize(
    "name",
    [
        *("maxTokens", "max_output_tokens", "tokenCount", "dateKey", "author", "authorId", "key", "code", "tokenizer"),
        *("secretary", "keyword", "passed", "compass", "partitionKey", "tokenExpiresAt", "publicKey", "emailSubject"),
        *("sortKey", "SORT_KEY", "partitionkey", "foreignKeys", "idempotencyKey", "monkey", "hotkey", "openAiKeyId"),
        *("bypass", "firstPass", "passenger", "path", "compat", "pattern", "Pat", "keyboard", "keys", "primaryKey"),
    ],
)
def test_look_alikes_are_shown(name):
    assert shown({name: "x"}) == {name: "x"}


def test_flags_and_counts_are_shown_but_a_numeric_password_is_not():
    value = {"hasPassword": True, "apiKey": None, "tokens": 12}
    assert shown(value | {"password": 1234}) == value | {"password": MASK}


def test_a_pair_is_masked_by_its_name():
    pairs = [{"Name": "API_KEY", "Value": "x"}, {"name": "TZ", "value": "x"}, ["Authorization", "x"]]
    assert shown(pairs) == [{"Name": "API_KEY", "Value": MASK}, pairs[1], ["Authorization", MASK]]


def test_a_store_can_name_fields_or_hide_every_value():
    assert shown({"Code": "x", "n": 1}, fields=frozenset({"code"})) == {"Code": MASK, "n": 1}
    assert shown({"a": None, "b": [1, 2]}, secret=True) == {"a": MASK, "b": MASK}
    assert "hunter2" not in repr(Content('"hunter2"'))


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("postgres://app:p@s/s:w@db/x and redis://:pw@c", "postgres://app:*@db/x and redis://:*@c"),
        ("app:pw@tcp(db:3306)/x", "app:*@tcp(db:3306)/x"),
        ("Host=db;Password=a b&c;User Id=app", "Host=db;Password=*;User Id=app"),
        ("host=db password = 'a \\' b' user=app", "host=db password = * user=app"),
        ("password=a;b user=app", "password=* user=app"),
        ("Pwd={a;b=c};Uid=app", "Pwd=*;Uid=app"),
        ("https://h/x?api_key=abc&page=2", "https://h/x?api_key=*&page=2"),
        ("Authorization: Basic YTpi==\nAccept: x", "Authorization: *\nAccept: x"),
        ('sent {"apiKey":"a\\"b", "n": 1', 'sent {"apiKey":*, "n": 1'),
        ('{"n": 1.10, "in": [{"token": "x"}]}', '{"n": 1.10, "in": [{"token": "*"}]}'),
        (json.dumps([json.dumps({"pwd": "x"})]), json.dumps([json.dumps({"pwd": "*"})])),
        ("use sk-" + "a" * 24 + " here", "use * here"),
    ],
)
def test_a_secret_inside_a_string_is_masked(text, masked):
    assert shown(text) == masked.replace("*", MASK)


@pytest.mark.parametrize(
    "text",
    ["v1:identity:token:t1", "https://h:8443/@me", "ssh://git@h/x", "max_tokens=5", '{ "a":1 }', "task-" + "a" * 30],
)
def test_harmless_strings_stay_as_they_are(text):
    assert shown(text) == text


@pytest.mark.parametrize(
    "inner",
    [
        {"properties": {"v": MARK}},
        {"properties": {"v": {"x-pii": True}}},
        {"properties": {"n": {"x-secret": False}}, "additionalProperties": MARK},
        {"patternProperties": {"^v": MARK}},
        {"allOf": [{"anyOf": [{"oneOf": [True, {"properties": {"v": MARK}}]}]}]},
        {"properties": {"v": {"$ref": "#/$defs/a~1b"}}},
        {"properties": {"v": {"$ref": "#/missing"}}},
        {"$ref": "#"},
    ],
)
def test_a_schemas_mark_covers_all_below_it(inner):
    schema = {"properties": {"list": {"items": inner}, "v": MARK}, "$defs": {"a/b": MARK}, "allOf": [{"$ref": "#"}]}
    assert shown({"list": [{"v": {"x": [1]}, "n": 1}]}, schema) == {"list": [{"v": MASK, "n": 1}]}


@pytest.mark.parametrize("schema", ["{", '{"$ref": "memql-schema:abc"}'])
def test_a_schema_that_cannot_be_followed_hides_everything(schema):
    assert json.loads(as_json(Content('{"a": 1}', schema))) == MASK


def test_a_password_in_an_objects_key_is_masked():
    assert shown({"amqp://a:pw@h": 1}) == {f"amqp://a:{MASK}@h": 1}


def test_items_are_marked_by_position():
    assert shown([1, 2, 3, 4], {"prefixItems": [MARK, {}], "items": MARK}) == [MASK, 2, MASK, MASK]


def test_a_pattern_that_could_run_for_ever_counts_as_a_match():
    name = "a" * 60 + "!"
    assert shown({name: 1}, {"patternProperties": {"^(a+)+$": MARK}}) == {name: MASK}
