import asyncio
import re
from pathlib import Path

import pytest

from tests.odd import job

ROOT = Path(__file__).parents[1]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


async def test_the_readme_leads_to_a_live_alert(server, admin):
    def shell(commands):
        commands = commands.replace("http://127.0.0.1:8000", server.url)
        commands = re.sub(r"export .*\n", "", commands).replace(
            "curl", "exec curl -sS --noproxy '*'"
        )
        return asyncio.create_subprocess_exec(
            "sh", "-c", commands.replace("$TOKEN", admin.token), stdout=asyncio.subprocess.PIPE
        )

    subscribe, report, resolve = examples(ROOT / "README.md", "sh")
    subscriber = await shell(subscribe)
    try:
        await subscriber.stdout.readuntil(b'"events":[]')
        for commands, shown in (
            (report, b"Job load_orders failed: Disk full"),
            (resolve, b"RESOLVED"),
        ):
            await (await shell(commands)).communicate()
            await asyncio.wait_for(subscriber.stdout.readuntil(shown), 10)
    finally:
        subscriber.terminate()
        await subscriber.communicate()


@pytest.mark.parametrize("page", sorted((ROOT / "docs").glob("*.md")), ids=lambda page: page.name)
async def test_graphql_examples_run_and_links_lead_somewhere(admin, page):
    await admin.ingest(job("load"))
    for document in examples(page, "graphql"):
        if document.startswith("subscription"):
            async with admin.subscribe(document) as stream:
                assert await stream.next()
        else:
            assert not (await admin.query(document)).get("userErrors")
    for link in re.findall(r"\]\(([^)#:]+)[#)]", page.read_text()):
        assert (page.parent / link).exists(), link
