"""The page's rows, columns, files and list."""

import re
from pathlib import Path

import pytest
from browsing import check_view, click, downloaded, drop, needs_browser, press, says
from playwright.sync_api import expect
from support import CASES, TYPED, as_json, cbr, decide, read_rows, server, write_rows

pytestmark = needs_browser


def test_rows_are_filtered_searched_paged_and_opened(page, town):
    write_rows("many.csv", [row | {"account": f"no{at}x"} for at, row in enumerate(read_rows(TYPED) * 10)])
    with server() as url:
        page.goto(url)
        drop(page, "many.csv", "Page 1 of 3")
        click(page, "Last page", "Page 3 of 3")
        expect(page.locator(".answers tbody tr")).to_have_count(20)
        page.get_by_label("Reason").select_option("po_box")
        expect(page.get_by_role("row", name="PO Box")).to_have_count(10)
        page.get_by_label("Reason").select_option("")
        page.get_by_label("Status").select_option("exact")
        page.get_by_label("Search the rows").fill("NO12X juniper")
        expect(page.locator(".answers tbody tr")).to_have_count(1)
        page.reload()
        click(page, "Open row 14", "10 rows share this input")
        check_view(page)
        press(page, "n", "Saved: 105 Juniper Avenue, Larkmoor OH means none")
        says(page, "No row fits")
        assert as_json("correct", "105 Juniper Avenue, Larkmoor OH")["status"] == "no_match"
        page.get_by_label("Status").select_option("no_match")
        click(page, "Open row 14", "A decision says")
        expect(page.locator(".choice").first).to_contain_text("A025")
        press(page, "a", "is in the list already, as A025")
        click(page, "Back to the rows", "Columns used")
        press(page, "u", "Took back this step: 105 Juniper Avenue")
    assert as_json("correct", "105 Juniper Avenue, Larkmoor OH")["status"] == "exact"


def test_columns_can_be_changed_and_outlast_a_reload(page, town):
    rows = [{"address": "2 N Main St", "No": "105", "Road": "Juniper Ave", "Kind": "St"}]
    with server() as url:
        page.goto(url)
        drop(page, write_rows("typed.csv", rows), "2 N Main St, Larkmoor")
        click(page, "Change the sheet", "The first answers")
        page.get_by_label("Kind holds").select_option(label="Street type (St, Ave)")
        says(page, "Not used, as a whole address holds that part already: 'Kind'")
        expect(page.get_by_label("Kind holds")).to_have_value("street_type")
        page.get_by_label("Kind holds").select_option("")
        expect(page.locator("main")).not_to_contain_text("Not used, as")
        page.get_by_label("address holds").select_option("")
        says(page, "No column holds the street or the address")
        expect(page.get_by_role("button", name="Use these")).to_be_disabled()
        check_view(page)
        page.get_by_label("Road holds").select_option("address")
        says(page, "no house number")
        page.get_by_label("No holds").select_option("number")
        says(page, "105 Juniper Ave, Larkmoor")
        expect(page.get_by_label("No holds")).to_have_value("number")
        page.reload()
        expect(page.get_by_label("No holds")).to_have_value("number")
        check_view(page)
        click(page, "Use these columns", "Columns used: No as number, Road as street.")
        downloaded(page, "done.csv")
    assert read_rows("done.csv")[0]["cbr_id"] == "A025"


def test_files_stay_side_by_side_each_with_its_own_tab_and_skips(page, town):
    Path("bad.csv").write_text("a,address\n1,2 Main St,x,y\n2,4 Main St\n3,6 Main St\n")
    write_rows("second.csv", read_rows(TYPED)[6:7])
    with server() as url:
        page.goto(url)
        drop(page, TYPED, "12 rows")
        click(page, "Review the doubtful rows", "Which is meant?")
        for then in ("Dunmere", "20 Main St", "#305"):
            press(page, "s", then)
        (other := page.context.new_page()).goto(url)
        drop(other, "bad.csv", "Cannot read bad.csv")
        check_view(other)
        drop(other, "second.csv", "second.csv: 1 row")
        click(other, "Review the doubtful rows", "1 doubtful row left")
        assert downloaded(page, "first.csv") == "typed-results.csv"
        other.get_by_role("link", name="Files", exact=True).click()
        click(other, "Remove second.csv", "Yes, remove it")
        check_view(other)
        click(other, "Yes, remove it", "Removed second.csv")
        expect(other.get_by_role("row", name=".csv")).to_have_count(1)
    assert len(read_rows("first.csv")) == 12
    assert len(list(Path("cases.db-files").iterdir())) == 1


def test_a_wrong_list_is_warned_of_and_replaced(page):
    with server() as url:
        page.goto(url)
        page.get_by_label("Drop the official list").set_input_files(TYPED)
        says(page, "This looks like typed addresses")
        click(page, "Import", "Imported 12 cases")
        decide({"the mill": "2"})
        click(page, "List", "typed.csv: 12 cases")
        check_view(page)
        page.get_by_label("Drop another list").set_input_files(CASES / "town.csv")
        click(page, "Show the changes", "From 12 cases to 74")
        says(page, "1 decision would no longer apply")
        check_view(page)
        assert as_json("info")["cases"] == 12
        click(page, "Replace the list", "Imported 74 cases")
        click(page, "List", "town.csv: 74 cases")
        page.get_by_label("Drop another list").set_input_files(CASES / "flats.csv")
        page.get_by_label("The list holds").select_option("records")
        page.get_by_label("Column to predict").select_option("rent")
        expect(page.get_by_label("Column to predict")).to_have_value("rent")
        click(page, "Show the changes", "another kind of case")
        click(page, "Start again", "kept in the file cases-before-1.db")
        assert as_json("info")["target"] == "rent"
        page.get_by_role("link", name="List", exact=True).click()
        page.get_by_label("Drop another list").set_input_files(TYPED)
        page.get_by_label("The list holds").select_option("address")
        says(page, "This looks like typed addresses")
        click(page, "Show the changes", "another kind of case")
        click(page, "Start again", "kept in the file cases-before-2.db")
        click(page, "List", "Go back to flats.csv")
        check_view(page)
        click(page, "Go back to town.csv", "town.csv: 74 cases")
    assert [as_json("info", "--db", f"cases-before-{number}.db")["target"] for number in (1, 2)] == [None, "rent"]


def test_another_header_row_is_used_only_with_its_columns(page, town):
    with server() as url:
        page.goto(url)
        drop(page, TYPED, "12 rows")
        for then, rows in (("Back to the files", "12 rows, "), ("Use these columns", "typed.csv: 11 rows")):
            click(page, "Change the sheet", "The first answers")
            page.get_by_label("Header row").fill("2")
            page.get_by_label("Header row").blur()
            expect(page.get_by_label("0001 holds")).to_be_visible()
            click(page, then, rows)
            if then == "Back to the files":
                click(page, "typed.csv", "typed.csv: 12 rows")


def test_the_page_offers_its_own_remedy_for_an_unclear_number(page):
    Path("prices.csv").write_text('item,price\nlamp,"1,250"\ndesk,"2,400"\nsofa,"3,100"\n')
    with server() as url:
        page.goto(url)
        page.get_by_label("Drop the official list").set_input_files("prices.csv")
        says(page, "this is taken for a table of cases")
        says(page, "Choose the decimal mark")
        check_view(page)
        page.get_by_label("Decimal mark").select_option(".")
        says(page, "as they will be stored")
        click(page, "Import", "Imported 3 cases")


def test_centrelines_with_their_own_headers_and_coordinate_system(page):
    line = "LINESTRING (760000 2960000, 760000 2961000)"
    write_rows("roads.csv", [{"Rd": "Oak St", "A": 1, "B": 99, "l_to": 7, "Place": "Ashby", "wkt": line}])
    with server() as url:
        page.goto(url)
        page.get_by_label("Drop street centrelines").set_input_files("roads.csv")
        says(page, "No column holds the street's name")
        for column, part in (("Rd", "name"), ("A", "left_from"), ("B", "left_to"), ("Place", "left_city")):
            expect(page.locator("#wait")).to_be_empty()
            page.get_by_label(f"{column} holds", exact=True).select_option(part)
            expect(page.get_by_label(f"{column} holds", exact=True)).to_have_class("used")
        says(page, "Enter the EPSG code")
        page.get_by_label("Coordinate system").fill("2249")
        page.get_by_label("Coordinate system").blur()
        says(page, "1 to 99")
        says(page, "42.3")
        check_view(page)
        click(page, "Import", "Imported 1 centreline.")
    found = as_json("correct", "51 Oak St, Ashby")
    assert (found["located"], round(found["lat"], 2), round(found["lon"], 2)) == ("range", 42.37, -71.12)


def test_a_list_in_feet_is_located_by_its_code(page):
    write_rows("list.csv", [{"address": "1 Oak St", "X": 760000, "Y": 2960000}])
    with server() as url:
        page.goto(url)
        page.get_by_label("Drop the official list").set_input_files("list.csv")
        says(page, "Enter the EPSG code")
        for code, then in (("7", "'EPSG:7' is not known"), ("2249", "42.3")):
            page.get_by_label("Coordinate system").fill(code)
            page.get_by_label("Coordinate system").blur()
            says(page, then)
        click(page, "Import", "Imported 1 case.")
    assert round(as_json("correct", "1 Oak St")["lon"], 2) == -71.12


def test_her_choice_of_a_whole_address_stands(page, town):
    rows = [{"number": "105", "street": "Juniper Ave", "note": "2 N Main St"}]
    with server() as url:
        page.goto(url)
        drop(page, write_rows("typed.csv", rows), "105 Juniper Ave, Larkmoor")
        click(page, "Change the sheet", "The first answers")
        expect(page.get_by_label("Coordinate system")).to_be_hidden()
        page.get_by_label("note holds").select_option("address")
        says(page, "2 N Main St, Larkmoor")
        expect(page.get_by_label("note holds")).to_have_value("address")
        expect(page.locator("main")).not_to_contain_text("Not used, as")
        click(page, "Use these columns", "Columns used: note as address.")


@pytest.mark.parametrize("delay", [0, 600])
def test_the_first_click_after_a_header_row_counts(page, town, delay):
    with server() as url:
        page.goto(url)
        drop(page, TYPED, "12 rows")
        click(page, "Change the sheet", "The first answers")
        page.get_by_label("Header row").fill("2")
        page.get_by_role("button", name="Use these columns").click(delay=delay)
        says(page, "typed.csv: 11 rows")


def test_a_list_that_another_tab_has_replaced_is_not_imported(page):
    with server() as url:
        page.goto(url)
        (other := page.context.new_page()).goto(url)
        says(other, "Start with the official list")
        page.get_by_label("Drop the official list").set_input_files(CASES / "town.csv")
        says(page, "Check the columns of town.csv")
        other.get_by_label("Drop the official list").set_input_files(TYPED)
        says(other, "Check the columns of typed.csv")
        click(page, "Import", "typed.csv has been dropped in")
        says(page, "Check the columns of typed.csv")
    assert not Path("cases.db").exists()


def test_a_double_click_on_remove_only_asks(page, town):
    with server() as url:
        page.goto(url)
        drop(page, TYPED, "12 rows")
        page.get_by_role("link", name="Files", exact=True).click()
        page.get_by_role("button", name="Remove typed.csv").dblclick()
        page.get_by_role("button", name="Yes, remove it").dblclick()
        says(page, "Removed typed.csv")
        expect(page.locator("#problem")).to_be_hidden()


def test_rows_are_sorted_filtered_by_repair_and_put_in_her_words(page, town):
    texts = ["9999 N Main St", "105 Juniper Rd", "12 N Mian St Apt 4", "2 N Main St", "Total: 4", "20 Main St"]
    with server() as url:
        page.goto(url)
        drop(page, write_rows("typed.csv", [{"address": text} for text in texts]), "6 rows")
        expect(page.get_by_role("row", name="Total")).to_contain_text("no street address")
        expect(page.locator("main")).not_to_contain_text(re.compile("Perhaps|with no case|not street"))
        page.get_by_label("Sort by").select_option("typed")
        expect(page.locator(".answers td:first-child")).to_have_text(["3", "7", "5", "2", "4", "6"])
        page.get_by_label("Repaired").select_option("street type")
        expect(page.locator(".answers tbody tr")).to_have_count(1)
        click(page, "Open row 3", "street type: RD → Ave")
        click(page, "Back to the rows", "Columns used")
        downloaded(page, "done.csv")
    columns = read_rows("done.csv")[0]
    assert "cbr_unit" in columns and not {"cbr_lat", "cbr_located", "cbr_unit_suffix"} & set(columns)


def test_a_zip_that_the_list_lacks_is_not_marked(page):
    cbr("import", write_rows("list.csv", [{"address": "10001 Oak St", "city": "Ashby"}]))
    with server() as url:
        page.goto(url)
        drop(page, write_rows("typed.csv", [{"address": "10001 Oek St, Ashby, MA 01431"}]), "1 row")
        expect(page.locator("[data-name=Typed] mark")).to_have_text(["Oek"])


def test_a_tables_types_and_id_are_chosen_and_its_download_has_names(page):
    tools = [{"sku": f"S{n}", "title": f"cordless drill DX-{n}00", "shelf": f"{n % 3}{n}"} for n in range(1, 9)]
    with server() as url:
        page.goto(url)
        page.get_by_label("Drop the official list").set_input_files(write_rows("tools.csv", tools))
        expect(page.get_by_label("shelf holds")).to_contain_text("Found: ")
        for column, role in (("sku", "id"), ("shelf", "symbol")):
            page.get_by_label(f"{column} holds").select_option(role)
            expect(page.get_by_label(f"{column} holds")).to_have_class("used")
        check_view(page)
        click(page, "Import", "Imported 8 cases")
        drop(page, write_rows("orders.csv", [{"title": "cordless drill DX-300"}]), "1 row")
        downloaded(page, "done.csv")
    (row,) = read_rows("done.csv")
    assert (row["cbr_id"], row["cbr_case_title"]) == ("S3", "cordless drill DX-300")
    assert as_json("info")["fields"]["shelf"]["type"] == "symbol"


def test_downloaded_numbers_are_rounded_as_the_data_is(page, flats):
    with server() as url:
        page.goto(url)
        drop(page, write_rows("asked.csv", [{"district": "Old Town", "area": 71}]), "1 row")
        downloaded(page, "done.csv")
    (row,) = read_rows("done.csv")
    assert all(row[name].isdigit() for name in ("cbr_solution", "cbr_low", "cbr_high"))
