from tests.openlineage import near, summaries
from tests.test_docs import ROOT, examples

PAGE = ROOT / "docs" / "openlineage.md"


async def test_the_page_opens_an_alert_and_a_gzipped_success_resolves_it(program, admin):
    client = await program("openlineage")
    (settings,), (script,) = examples(PAGE, "sh"), examples(PAGE, "python")
    (client.folder / "fail.py").write_text(script)
    await client.example("sh", f"{settings}python fail.py")
    assert await summaries(admin) == ["Job load_orders failed: Disk full"]
    assert await near(admin, "s3://lake/raw/orders", "DOWNSTREAM", 2) == ["load_orders", "orders"]

    (client.folder / "pass.py").write_text(script.replace("RunState.FAIL", "RunState.COMPLETE"))
    transport = {"TYPE": "http", "URL": client.url, "COMPRESSION": "gzip"}
    transport |= {"AUTH__TYPE": "api_key", "AUTH__APIKEY": client.token}
    await client.run(
        "python", "pass.py", **{f"OPENLINEAGE__TRANSPORT__{k}": v for k, v in transport.items()}
    )
    assert await summaries(admin) == []
