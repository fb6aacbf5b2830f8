"""The forms that credentials take, as regular expressions. The group `secret` or `quoted` is the part to replace."""

# Every quantifier is bounded or possessive, and each pattern starts at the edge of a word, so the time is linear.
KNOWN = (
    r"(?:(?<![A-Za-z0-9_-])|(?<=\\[nrt])|(?<=%3D)|(?<=%20))(?P<secret>"
    r"sk-(?=[\w-]{0,80}[A-Z0-9])(?:(?:ant|proj|or|svcacct|admin|lf)-[\w-]{20,}+|[A-Za-z0-9]{20,}+)"
    r"|[sr]k_(?:live|test)_[A-Za-z0-9]{16,}+|whsec_[A-Za-z0-9+/=]{24,}+|gh[pousr]_[A-Za-z0-9]{30,}+|github_pat_\w{30,}+"
    r"|gl(?:pat|rt|dt|ptt)-[\w-]{20,}+|xox[abeprs]-[A-Za-z0-9-]{12,}+|xapp-\d-[A-Za-z0-9-]{10,}+"
    r"|A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{35,}+|ya29\.[\w-]{20}[\w.-]*+|GOCSPX-[\w-]{20,}+|(?:hf|npm|gsk"
    r"|r8)_[A-Za-z0-9]{30,}+"
    r"|pypi-AgE[\w-]{30,}+|SG\.[\w-]{16,}+\.[\w-]{16,}+|shp(?:at|ss|ca|pa)_[a-f0-9]{32}|do[opr]_v1_[a-f0-9]{64}"
    r"|dckr_pat_[\w-]{20,}+|(?:xai|pplx)-[A-Za-z0-9]{40,}+|lin_api_[A-Za-z0-9]{30,}+|hvs\.[\w-]{24,}+"
    r"|AGE-SECRET-KEY-1[A-Z0-9]{50,}+|eyJ[\w-]{13,}+\.[\w-]{8,}+\.[\w-]*+(?:\.[\w-]++\.[\w-]++)?)"
)
WEBHOOK = r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]{24,}+)"
_BREAK = r"(?:\s|\\{1,8}+[nr])"
_PEM_LABEL = r"[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_PEM_HEADERS = rf"(?:{_BREAK}*+(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\\"]{{1,80}}+)*+"
_BASE64 = r"(?:[A-Za-z0-9+/=]|\\{1,8}+/)"
# Without its last line a key ends at the first short word, so that the prose after it stays.
PEM = (
    rf"(?P<secret>-----BEGIN {_PEM_LABEL}{_PEM_HEADERS}(?:{_BREAK}*+{_BASE64}{{16,}}+)++"
    rf"(?:(?:{_BREAK}*+{_BASE64}++){{0,2}}+{_BREAK}*+-----END {_PEM_LABEL}|{_BREAK}++{_BASE64}++(?=\Z|\\*+\"|\.\.\.))?)"
)
URL = (
    r":\\?/\\?/[^\s:/\"'\\]{0,100}+:(?P<secret>(?:[^\s/\"'\\@]{0,200}+@"
    r"(?=[^\s/\"'\\@]{0,200}+@)){0,3}+[^\s/\"'\\@]{1,200}+)@"
)
HEADER = (
    r"(?i:authorization\\{0,8}+[\"']?\]?[ ]?[:=,][ ]?\\{0,8}+[\"']?(?:bearer|basic|token|apikey|bot)[ ]{1,4}+"
    r"|\b(?P<bare>bearer|basic)[ ]{1,4}+)(?P<secret>[\w.~+/-]{6,}+=*+)(?![(\[])"
)
_VALUE = (
    r"(?:(?P<open>\\{0,8}+[\"'])(?P<quoted>(?:(?!(?P=open))(?:\\.|[^\n\"\\])){1,4096}+)(?=(?P=open)|\Z)"
    r"|(?P<secret>[^\s\"'\\,;&`]++))"
)
LOGIN = (
    r"(?:curl [^\n]{0,200}?(?<= )(?:-u|--user)[ =]\\?[\"']?[\w.@-]{1,64}+:|mysql\w{0,5} [^\n]{0,100}?"
    r"(?<= )-p|sshpass -p ?)" + _VALUE
)
NAME = (
    r"(?P<name>(?i:pass(?:word|wd|phrase)|(?<![a-z])pass|pwd|secret|token|credentials?|authorization"
    r"|(?:api|access|secret|private|account|auth|signing|encryption|master|license|client|app|subscription)[_ -]?key))"
    r"(?i:[_-]?(?:value|base|\d{1,2}))?"
)
ASSIGNED = rf"{NAME}(?P<close>\\{{0,8}}+[\"'])?\]?(?P<sign>[ \t]{{0,8}}+(?::=|=>|[:=])(?![=:])[ \t]{{0,8}}+){_VALUE}"
FLAG = rf"--(?<![\w-]--)(?:[a-z]{{1,12}}-){{0,3}}{NAME} {{1,4}}+(?!-){_VALUE}"

# What stands before a name to make it something else: `next_page_token`, `eos_token`.
HARMLESS = (
    r"(?i:(?<![a-z])(?:next|prev|max|min|num|eos|bos|pad|unk|sep|cls|mask|stop|start|end|last|first|sync|has|is|no)"
    r"|page|pagination|continuation|cursor|cancellation|idempotency|resume|progress|boarding)[_ -]?\Z"
)
PLACEHOLDER = (
    r"[<{\[(*,:}\]]|\$(?:[{(]|[A-Z_][A-Z0-9_]*+\b|[a-z_]++\b|\d\w?\b)|%(?:[(s]|\w++%)|[.~]{1,2}/|/[a-z]++(?:/|\Z)"
    r"|[A-Z]++(?:_[A-Z0-9]++)++\Z|(?i:your[_ -]|https?:|arn:|.{0,40}(?:xxxx|\*\*\*|\.\.\.|…|redacted"
    r"|placeholder|[_-]here\Z)"
    r"|(?:none|null|nil|true|false|undefined|required|optional|string|pass(?:word|wd)?|secret|token"
    r"|hidden|empty)\W*+\Z)"
)
CODE = (
    r"[A-Za-z_][\w.]*+[(\[]|[A-Za-z_]\w{0,20}+(?:\.[A-Za-z_]\w{0,30}+)++\W*+\Z|\w*?(?i:pass|secret|token"
    r"|key)[a-z_]{0,20}\Z"
)

# Looser than all of the above, and quicker.
PREFIX = (
    r"sk-|k_[lt]|whsec_|gh[pousr]_|github_pat|gl[prd]|xox|xapp-|A[KS]IA|AIza|ya29|GOCSPX|hf_|npm_|gsk_"
    r"|r8_|pypi-|SG\.|shp"
)
PREFIX += r"|_v1_|dckr_|xai-|pplx-|lin_api|hvs\.|AGE-|eyJ"
