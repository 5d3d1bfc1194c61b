"""The table of keys and tokens that can be told by their shape alone."""

# A word's edge would not do: a key may follow an underscore, a written-out `\n`, or a script that
# has no spaces.
_START = r"(?a)(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
# Inside a JSON string or a shell's, a quote is escaped.
QUOTE = r"(?:\\{0,3}[\"'])?"

Shape = tuple[str, tuple[str, ...], str]
"""A kind, some words, and a pattern. Where the pattern has a group, that alone is the secret.

The pattern is tried only if the lower-cased text holds one of the words. Most text holds none, and
so compiles nothing.
"""

KEY_SHAPES: tuple[Shape, ...] = (
    (
        "private-key",
        ("private key",),
        r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:(?!-----BEGIN )[\s\S]){0,20000}?-----END [A-Z0-9 ]{0,40}-----"
        # One that is cut short has no end, and a listing may put a mark before each of its lines.
        r"|(?:(?:\s|\\[nr])++(?:\S{0,80}[→:|#>\t-] ?)?[A-Za-z0-9+/=]{16,})*)",
    ),
    (
        "aws-key",
        ("akia", "asia", "abia", "acca"),
        _START + r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Za-z0-9])",
    ),
    (
        "github-token",
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"),
        _START + r"gh[pousr]_[A-Za-z0-9]{30,}",
    ),
    ("github-token", ("github_pat_",), _START + r"github_pat_\w{22,}"),
    ("gitlab-token", ("glpat-",), _START + r"glpat-[\w-]{20,}"),
    ("slack-token", ("xox", "xapp-"), _START + r"(?:xox[abeoprs]|xapp)-\d[A-Za-z0-9-]{10,}"),
    (
        "slack-webhook",
        ("hooks.slack.com",),
        r"hooks\.slack\.com/(?:services|workflows)/([A-Za-z0-9/]{24,})",
    ),
    ("anthropic-key", ("sk-ant-",), _START + r"sk-ant-[\w-]{20,}"),
    ("openai-key", ("sk-",), _START + r"sk-(?:(?:proj|svcacct|admin)-[\w-]{20,}|[A-Za-z0-9]{20,})"),
    ("stripe-key", ("k_live_",), _START + r"[sr]k_live_[A-Za-z0-9]{16,}"),
    (
        "google-key",
        ("aiza", "gocspx-", "ya29."),
        _START + r"(?:AIza[\w-]{35,}|GOCSPX-[\w-]{20,}|ya29\.[\w-]{30,})",
    ),
    ("huggingface-token", ("hf_",), _START + r"hf_[A-Za-z0-9]{30,}"),
    ("npm-token", ("npm_",), _START + r"npm_[A-Za-z0-9]{36}(?![A-Za-z0-9])"),
    ("pypi-token", ("pypi-ag",), _START + r"pypi-Ag[\w-]{50,}"),
    ("jwt", ("eyj",), r"(?a)(?:(?<![\w-])|(?<=\\[nrt]))eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}"),
    (
        "bearer-token",
        ("authorization",),
        rf"(?i)authorization{QUOTE}: ?{QUOTE}(?:bearer|basic) ([\w.~+/=-]{{16,}})",
    ),
)
