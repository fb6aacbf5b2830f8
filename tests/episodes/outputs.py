"""Failures as programs print them: the output, the line that a person would paste, and what tells it from its like.

`{n}` and `{dir}` may differ between two occurrences of one error. `{name}` makes it another.
"""

from typing import NamedTuple


class Output(NamedTuple):
    printed: str
    pasted: str


OUTPUTS = {
    "go": Output(
        "Exit code 1\n[test] $ go test ./...\n# shop/cart\ncart/tax.go:{n}:9: undefined: {name}\n"
        "FAIL\tshop/cart [build failed]\n[test] ERROR task failed",
        "undefined: {name}",
    ),
    "go test": Output(
        "Failed to fetch: noise of another test\n--- FAIL: Test{name} (0.{n}s)\n"
        "    cart_test.go:{n}: got {n}, want 4\nFAIL\nFAIL\tshop/cart\t0.{n}s",
        "--- FAIL: Test{name} (0.00s)",
    ),
    "python": Output(
        'Traceback (most recent call last):\n  File "{dir}/app.py", line {n}, in <module>\n    import {name}\n'
        "ModuleNotFoundError: No module named '{name}'",
        "No module named '{name}'",
    ),
    "python, while handling another": Output(
        "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\n    d['k']\nKeyError: 'k'\n\n"
        "During handling of the above exception, another exception occurred:\n\nTraceback (most recent call last):\n"
        '  File "a.py", line {n}, in f\n    g()\nshop.errors.NotReady: {name} is not loaded at 0x7f{n}',
        "NotReady: {name} is not loaded at 0x1",
    ),
    "pytest": Output(
        "=== FAILURES ===\n___ test_{name} ___\n\n    def test_{name}():\n>       assert total() == 4\n"
        "E       assert {n} == 4\n\ntests/test_cart.py:{n}: AssertionError\n=== short test summary info ===\n"
        "FAILED tests/test_cart.py::test_{name} - assert {n} == 4\n=== 1 failed, {n} passed in 0.{n}s ===",
        "FAILED tests/test_cart.py::test_{name}",
    ),
    "unittest": Output(
        "F\n======\nFAIL: test_{name} (tests.CartTests.test_{name})\n------\nTraceback (most recent call last):\n"
        '  File "{dir}/tests.py", line {n}, in test_{name}\n    self.assertEqual(a, b)\nAssertionError: {n} != 4\n'
        "------\nRan 1 test in 0.{n}s\n\nFAILED (failures=1)",
        "FAIL: test_{name} (tests.CartTests)",
    ),
    "mypy": Output(
        'shop/cart.py:{n}: error: Name "{name}" is not defined  [name-defined]\nFound 1 error in 1 file',
        'Name "{name}" is not defined',
    ),
    "ruff": Output(
        "F821 Undefined name `{name}`\n --> shop/cart.py:{n}:5\n  |\n{n} |     {name}()\n  |     ^^^^\n  |\n\n"
        "Found 1 error.",
        "shop/tax.py:1:1: F821 Undefined name `{name}`",
    ),
    "pip": Output(
        "ERROR: Could not find a version that satisfies the requirement {name} (from versions: none)\n"
        "ERROR: No matching distribution found for {name}",
        "No matching distribution found for {name}",
    ),
    "node": Output(
        "node:internal/modules/cjs/loader:{n}\n  throw err;\n  ^\n\nError: Cannot find module '{name}'\n"
        "Require stack:\n- {dir}/app.js\n    at Module._load (node:internal/modules/cjs/loader:{n}:27)\n"
        "    at Object.<anonymous> ({dir}/app.js:1:{n}) {{\n  code: 'MODULE_NOT_FOUND'\n}}\n\nNode.js v20.{n}.0",
        "Error: Cannot find module '{name}'",
    ),
    "node, an exception": Output(
        "{dir}/app.js:{n}\n  user.{name}\n       ^\n\n"
        "TypeError: Cannot read properties of undefined (reading '{name}')\n    at main ({dir}/app.js:{n}:8)",
        "Cannot read properties of undefined (reading '{name}')",
    ),
    "tsc": Output(
        "> shop@1.0.{n} build\n> tsc\n\nsrc/cart.ts({n},5): error TS2304: Cannot find name '{name}'.\n"
        "npm ERR! code ELIFECYCLE\nnpm ERR! Exit status 2",
        "src/tax.ts:3:1 - error TS2304: Cannot find name '{name}'.",
    ),
    "eslint": Output(
        "\n{dir}/src/cart.js\n  {n}:7  error    '{name}' is not defined  no-undef\n"
        "  9:1  warning  Unexpected console statement  no-console\n\n✖ 2 problems (1 error, 1 warning)",
        "'{name}' is not defined",
    ),
    "jest": Output(
        "FAIL src/cart.test.js\n  ● cart › adds {name}\n\n    expect(received).toBe(expected) // Object.is equality\n\n"
        "    Expected: 4\n    Received: {n}\n\n      at Object.toBe (src/cart.test.js:{n}:20)\n\n"
        "Tests:       1 failed, {n} passed",
        "● cart › adds {name}",
    ),
    "vitest": Output(
        " FAIL  src/cart.test.ts > cart > adds {name}\nAssertionError: expected {n} to be 4 // Object.is equality\n"
        " ❯ src/cart.test.ts:{n}:20\n\n Test Files  1 failed (1)",
        "FAIL  src/cart.test.ts > cart > adds {name}",
    ),
    "mocha": Output(
        "  cart\n    1) adds {name}\n\n  0 passing ({n}ms)\n  1 failing\n\n  1) cart\n       adds {name}:\n"
        "     AssertionError [ERR_ASSERTION]: {n} == 4\n      at Context.<anonymous> (test/cart.js:{n}:12)",
        "1 failing\n1) cart\n  adds {name}:",
    ),
    "npm": Output(
        "npm error code E404\nnpm error 404 Not Found - GET https://registry.example/{name} - Not found\n"
        "npm error 404\nnpm error A complete log of this run can be found in: {dir}/_logs/{n}-debug-0.log",
        "npm ERR! 404 Not Found - GET https://registry.example/{name} - Not found",
    ),
    "npm, a conflict": Output(
        "npm ERR! code ERESOLVE\nnpm ERR! ERESOLVE unable to resolve dependency tree\nnpm ERR! \n"
        "npm ERR! While resolving: shop@1.0.{n}\nnpm ERR! Could not resolve dependency:\n"
        'npm ERR! peer {name}@"^{n}.0.0" from widgets@2.{n}.0\nnpm ERR! Fix the upstream dependency conflict',
        'npm ERR! peer {name}@"^1.0.0" from widgets@2.0.0',
    ),
    "rustc": Output(
        "   Compiling shop v0.1.{n} ({dir})\nwarning: unused import: `std::fs`\n --> src/main.rs:1:5\n\n"
        "error[E0425]: cannot find value `{name}` in this scope\n --> src/main.rs:{n}:13\n  |\n"
        "{n} |     let a = {name};\n  |             ^^^^ not found in this scope\n\n"
        'error: could not compile `shop` (bin "shop") due to 1 previous error',
        "error[E0425]: cannot find value `{name}` in this scope",
    ),
    "rustc, types": Output(
        "error[E0308]: mismatched types\n --> src/main.rs:{n}:18\n  |\n{n} |     let a: u8 = b;\n"
        "  |            --   ^ expected `u8`, found `{name}`\n  |            |\n",
        "expected `u8`, found `{name}`",
    ),
    "cargo test": Output(
        "test cart::{name} ... FAILED\n\nfailures:\n\n---- cart::{name} stdout ----\n"
        "thread 'cart::{name}' panicked at src/cart.rs:{n}:9:\nassertion `left == right` failed\n  left: {n}\n"
        " right: 4\n\ntest result: FAILED. {n} passed; 1 failed\nerror: test failed, to rerun pass `--lib`",
        "test cart::{name} ... FAILED",
    ),
    "javac": Output(
        "src/Cart.java:{n}: error: cannot find symbol\n        {name}.add();\n        ^\n"
        "  symbol:   variable {name}\n  location: class Cart\n1 error",
        "cannot find symbol: variable {name}",
    ),
    "maven": Output(
        "[INFO] BUILD FAILURE\n[ERROR] COMPILATION ERROR : \n"
        "[ERROR] {dir}/Cart.java:[{n},8] package {name} does not exist\n"
        "[ERROR] Failed to execute goal compile on project shop\n[ERROR] -> [Help 1]",
        "package {name} does not exist",
    ),
    "java": Output(
        'Exception in thread "main" java.lang.RuntimeException: could not start\n\tat shop.App.main(App.java:{n})\n'
        "Caused by: java.lang.ClassNotFoundException: {name}\n\tat shop.Db.open(Db.java:{n})\n\t... {n} more",
        "java.lang.ClassNotFoundException: {name}",
    ),
    "gradle": Output(
        "CartTest > {name}() FAILED\n    org.opentest4j.AssertionFailedError at CartTest.java:{n}\n\n"
        "{n} tests completed, 1 failed\n\nFAILURE: Build failed with an exception.\nBUILD FAILED in {n}s",
        "CartTest > {name}() FAILED",
    ),
    "gradle, a dependency": Output(
        "FAILURE: Build failed with an exception.\n\n* What went wrong:\nExecution failed for task ':compileJava'.\n"
        "> Could not resolve all files for configuration ':compileClasspath'.\n"
        "   > Could not find org.{name}:core:1.{n}.\n"
        "\n* Try:\n> Run with --stacktrace option to get the stack trace.\n\nBUILD FAILED in {n}s",
        "Could not find org.{name}:core:1.0.",
    ),
    "gcc": Output(
        "cart.c: In function ‘main’:\ncart.c:{n}:5: error: ‘{name}’ undeclared (first use in this function)\n"
        "   {n} |     {name} = 1;\n      |     ^~~~\ncart.c:{n}:5: note: each undeclared identifier is reported once\n"
        "make: *** [Makefile:{n}: cart.o] Error 1",
        "error: '{name}' undeclared (first use in this function)",
    ),
    "ld": Output(
        "/usr/bin/ld: /tmp/cc{n}aB.o: in function `main':\ncart.c:(.text+0x{n}): undefined reference to `{name}'\n"
        "collect2: error: ld returned 1 exit status",
        "undefined reference to `{name}'",
    ),
    "dotnet": Output(
        "{dir}/Cart.cs({n},9): error CS0103: The name '{name}' does not exist in the current context"
        " [{dir}/Shop.csproj]",
        "The name '{name}' does not exist in the current context",
    ),
    "ruby": Output(
        "app.rb:{n}:in `<main>': undefined method `{name}' for nil:NilClass (NoMethodError)\n\tfrom app.rb:1:in `run'",
        "undefined method `{name}' for nil:NilClass",
    ),
    "rspec": Output(
        "Failures:\n\n  1) Cart adds {name}\n     Failure/Error: expect(total).to eq(4)\n\n       expected: 4\n"
        "            got: {n}\n\n{n} examples, 1 failure\n\nFailed examples:\n\n"
        "rspec ./spec/cart_spec.rb:{n} # Cart adds {name}",
        "rspec ./spec/cart_spec.rb:1 # Cart adds {name}",
    ),
    "php": Output(
        'PHP Fatal error:  Uncaught Error: Class "{name}" not found in {dir}/app.php:{n}\nStack trace:\n#0 {{main}}',
        'Uncaught Error: Class "{name}" not found in /srv/app.php:3',
    ),
    "docker build": Output(
        "#{n} [3/4] RUN {name} install\n#{n} 0.{n} /bin/sh: 1: {name}: not found\n"
        '#{n} ERROR: process "/bin/sh -c sh setup" did not complete successfully: exit code: 127\n'
        'ERROR: failed to solve: process "/bin/sh -c sh setup" did not complete successfully: exit code: 127',
        "zsh: command not found: {name}",
    ),
    "docker": Output(
        'docker: Error response from daemon: Conflict. The container name "/{name}" is already in use by container '
        "\"9f{n}ab7c1d2e\". You have to remove that container.\nSee 'docker run --help'.",
        'Error response from daemon: Conflict. The container name "/{name}" is already in use by container "0a1b2c3d"',
    ),
    "kubectl": Output(
        'Error from server (NotFound): pods "{name}-7d9f8b{n}c-xkqzz" not found',
        'pods "{name}-5c6d7e8f9a-b2c4d" not found',
    ),
    "terraform": Output(
        '╷\n│ Error: Unsupported argument\n│ \n│   on main.tf line {n}, in resource "a" "b":\n'
        "│   {n}:   {name} = 1\n│ \n"
        '│ An argument named "{name}" is not expected here.\n╵',
        'An argument named "{name}" is not expected here.',
    ),
    "git": Output(
        "error: pathspec '{name}' did not match any file(s) known to git",
        "pathspec '{name}' did not match any file(s) known to git",
    ),
    "shell": Output("bash: line {n}: {dir}/{name}.sh: Permission denied", "./{name}.sh: Permission denied"),
    "postgres": Output(
        'psql:{dir}/seed.sql:{n}: ERROR:  relation "{name}" does not exist\nLINE {n}: select 1\n        ^',
        'ERROR:  relation "{name}" does not exist',
    ),
    "an API": Output(
        '{{"error": {{"code": "invalid_request", "message": "{name} is required for order #W{n}4410"}}, "id": "r{n}"}}',
        "{name} is required for order #W9990001",
    ),
    "a log": Output(
        "2025-06-{n} 10:{n}:07,123 ERROR [worker-{n}] lost the lease on {name} at 10.0.0.{n}:5{n}11 after {n}ms",
        "lost the lease on {name} at 10.1.1.1:40000 after 5ms",
    ),
    "a long sentence": Output(
        "Error: {name} can't be loaded from b'disk', " + "notwithstanding everything, " * 9 + "after {n} tries",
        "{name} can't be loaded from b'disk', " + "notwithstanding everything, " * 9,
    ),
    "a pipeline": Output("failed: {name} lock held by job {n}", "{name} lock held by job 7"),
}
