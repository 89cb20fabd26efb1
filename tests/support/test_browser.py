def test_the_installed_chromium_renders_a_page(page):
    page.set_content("<h1>Findings</h1>")
    assert page.get_by_role("heading").inner_text() == "Findings"
