"""What an audit of the demo must find, and nothing else: a set of (store, rule, place, address).

Where a finding has several addresses (case twins, one entity under several ids), this is its oldest node's.
"""

MODELS = "provider.mesh_nodes"
AGENT = "v1:agents:agent"
SPACE = "v1:cognition:space"
TASK = "v1:planner:task"
USER = "v1:identity:user"

GLM = "Provider/OpenRouter/z-ai/glm-5.3"
LOST_SIBLING = "Provider/OpenRouter/z-ai/glm-5.2"
BATCH_OF_DUPLICATES = [
    f"Provider/OpenRouter/{model}"
    for model in (
        *("amazon/nova-pro", "anthropic/claude-opus-4.1", "cohere/command-r-plus", "deepseek/deepseek-v3.2"),
        *("google/gemini-2.5-flash", "google/gemma-3-27b", "meta-llama/llama-4-maverick", "microsoft/phi-4"),
        *("mistralai/mistral-large", "openai/gpt-5-mini", "qwen/qwen3-coder", "x-ai/grok-4"),
    )
]
TRAINERS = [
    f"trainerAgent-_system:{USER}:2bb58a19-2001-4a8b-a223-79b2ba7d5229",
    f"trainerAgent-_system:{USER}:38b59b5e-438d-4ffb-ac9e-891d3c15d690",
    f"{AGENT}:trainerAgent-_system:{USER}:c4d51e43-f5c9-46ca-9f7f-b0a959886561",
]
LEGACY_TOPICS = (
    *("billing", "capacity", "claims", "compliance", "exports", "forecast", "hiring", "imports", "latency", "licences"),
    *("onboarding", "payroll", "pricing", "renewals", "reserves"),
)
DAILY_OWNER = "53b42d1f-6cd5-4458-8374-c701356a44cc"

MESH = [
    ("duplicate-path", MODELS, GLM),
    *[("duplicate-path", MODELS, path) for path in BATCH_OF_DUPLICATES],
    ("duplicate-path", MODELS, "Provider/OpenRouter/moonshotai/kimi-k2"),  # overlapping chains
    ("duplicate-path", MODELS, "Provider/Fireworks/accounts/fireworks/qwen3-235b"),  # three keys
    ("duplicate-path", "acme.threads", "Acme/Projects/Apollo/_Thread/launch/go-no-go"),
    ("duplicate-path", "acme.mesh_nodes", "Acme/Groups/emea/sales"),  # mirrored
    ("split-history", MODELS, "Provider/OpenRouter/minimax/minimax-m2"),
    ("split-history", "archive.mesh_nodes", "Archive/Contracts/lease/harbour-office"),
    ("wrong-split", MODELS, "Provider/OpenRouter/nvidia/nemotron-nano"),
    ("lost-node", MODELS, LOST_SIBLING),
    ("version-behind-history", "globex.mesh_nodes", "Globex/Docs/rate-card"),
    ("case-twin", "acme.mesh_nodes", "Acme/Docs/Welcome"),
    ("misplaced-row", "acme.mesh_nodes", "Acme/Projects/Apollo/_Comment/budget-question"),
    ("misplaced-row", "acme.mesh_nodes", "Globex/Docs/partner-brief"),
    ("stale-mirror", "auth.mesh_nodes", "Acme/Users/temp-contractor"),
]

MEMQL = [
    *[("legacy-partition", SPACE, f"default:{SPACE}:{topic}") for topic in LEGACY_TOPICS],
    *[
        ("legacy-partition", "v1:knowledge:document", f"default:v1:knowledge:document:{topic}-handbook")
        for topic in LEGACY_TOPICS
    ],
    ("legacy-partition", "v1:work:run", "default:v1:work:run:nightly-export"),  # still written
    ("legacy-partition", SPACE, f"north-lab:{SPACE}:assays"),
    ("legacy-partition", USER, f"_system:{USER}:bootstrap"),
    ("duplicate-key", AGENT, f"{AGENT}:researcher"),
    ("duplicate-key", SPACE, f"{SPACE}:general"),  # two tenants
    ("duplicate-key", "v1:cluster:node", "v1:cluster:node:edge-west"),  # revoked, with a stray heartbeat
    *[("glued-id", AGENT, trainer) for trainer in TRAINERS],
    ("unqualified", AGENT, "translator"),
    ("doubled-concept", AGENT, f"{AGENT}:{AGENT}:scheduler"),
    ("padded-id", AGENT, f"{AGENT}:proofreader\N{NO-BREAK SPACE}"),
    ("entity-prefix", "v1:memql:checkpoint", "checkpoint:exec-42"),
    ("empty-short-id", TASK, f"{TASK}:"),
    ("wrong-concept", TASK, "v1:planner:plan:office-move"),
    ("shared-id", AGENT, f"{USER}:a32b3ba9-f0f1-41f4-9621-4b4836143ad9"),
    ("colon-in-short-id", "v1:planner:plan", "v1:planner:plan:forecast:refine:2"),
    ("concept-prefix", AGENT, f"{AGENT}:agent-concierge"),
    ("concept-prefix", AGENT, f"{AGENT}:ga-5d41402a"),
    *[("kind-prefix", SPACE, f"{SPACE}:daily-{DAILY_OWNER}-2026-03-0{day}") for day in (2, 3, 4)],
    ("same-entity", AGENT, f"{AGENT}:1ea7ad11-9cf5-4275-815b-a3dd4642e1ee"),
    ("same-entity", SPACE, f"{SPACE}:bce17e76d0fb86e78c410e9be6c48475bd2a5635a9729fcd9ac0e940bb2fc744"),
    ("bare-reference", "v1:cognition:text:chunk", "replyId"),
    ("bare-reference", TASK, "assigneeId"),
]

SECRET_MEMQL = [
    ("legacy-partition", "v1:platform:globalSecret", "default:v1:platform:globalSecret:secret-global-sms-key"),
]

PLANTED = {
    *[("portal", rule, place, address) for rule, place, address in MESH],
    *[("memql", rule, f"MemoryNodes/{concept}", address) for rule, concept, address in MEMQL],
    *[("memql", rule, f"SecretMemoryNodes/{concept}", address) for rule, concept, address in SECRET_MEMQL],
}
