"""Units, multipliers, currencies, rates and thousands: each is converted exactly, or refused."""

import json
import re
from decimal import Decimal

import pytest

from tests.problems.knapsack.test_reader import given, items_of
from vuelta.service.errors import InputError

TEN = {"capacity": 10}
IN_UNITS = {"capacity": 3, "weights": [2500, 800, 1], "values": [90, 60, 5]}
IN_UNITS["units"] = {"capacity": "kg", "weight": "g", "value": "$"}


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "items").write_bytes(text.encode())
        return given(file=tmp_path / "items", **options)

    return read


def figures(parsed):
    """Return the capacity, the weights and the values, as text."""
    items = items_of(parsed)
    weights = map(items.weight, [items.capacity, *items.weights])
    return " ".join(f"{each:f}" for each in (*weights, *map(items.value, items.values)))


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("Capacity (kg): 3\nWeight (g),Value\n2500,90", {}, "3000 2500 90"),
        ("Capacity: 3 kg\nweight_g,Value\n2500,90", {}, "3000 2500 90"),
        ("Capacity,3,kg\nWeight in grams,Value\n2500,90", {}, "3000 2500 90"),
        ("Item,Weight [g],Value\na,2500,90\nMax weight (kg),3,", {}, "3000 2500 90"),
        ("Item,WeightG,Value\na,2500,90\nCapacity,3,kg", {}, "3000 2500 90"),
        ("Weight (g),Value,Capacity (kg)\n2500,90,3", {}, "3000 2500 90"),
        ("All weights in grams\nCapacity: 3 kg\nWeight,Value\n2500,90", {}, "3000 2500 90"),
        ("Weight (g),Value\n2500,90", {"capacity": "3kg"}, "3000 2500 90"),
        ("Weight (g),Value\n2500,90", {"capacity": "3000"}, "3000 2500 90"),
        ("Weight,Value\n2.5 kg,90\n800 g,4", {"capacity": "3 kg"}, "3000 2500 800 90 4"),
        ("Weight,Unit,Value\n2.5,kg,90\n800,g,4", {"capacity": "3kg"}, "3000 2500 800 90 4"),
        ("weight,weight unit,value\n2,kg,9\n80,g,4", {"capacity": "3kg"}, "3000 2000 80 9 4"),
        ("2 kg 9\n80 g 4", {"capacity": "3kg", "columns": "weight,-,value"}, "3000 2000 80 9 4"),
        (json.dumps(IN_UNITS), {}, "3000 2500 800 1 90 60 5"),
        ("weight,value,fit\n2,9,M\n3,4,L\n1,1,S", TEN, "10 2 3 1 9 4 1"),
        ("name,weight,value\na,2,9\nCapacity: 3", {}, "3 2 9"),
        ("Weight (kg),Value\n2.5,90\n800 g,4", {"capacity": 3}, "3 2.5 0.8 90 4"),
        ("Capacity: 10 lbs\nWeight (kg),Value\n2,9", {}, "4.5359237 2 9"),
        ("Capacity: 10 kg\nWeight (lb),Value\n2.5,9", {}, "22 2.5 9"),
        ("Capacity (litres): 2\nSize (ml),Value\n330,9", {}, "2000 330 9"),
        ("Capacity: 1 m³\nSize (L),Value\n330,9", {}, "1000 330 9"),
        ("Capacity (GiB): 2\nSize (MiB),Value\n700,9", {}, "2048 700 9"),
        ("Capacity: 2 h\nMinutes,Value\n45,9", {"weight_column": "minutes"}, "120 45 9"),
        ("Capacity: $2M\nSize ($k),Value\n700,9", {}, "2000 700 9"),
        ("Capacity (millions): 2\nSize ('000),Value\n700,9", {}, "2000 700 9"),
        ("Capacity: €500000\nSize (kEUR),Value\n70,9", {}, "500 70 9"),
        ("Size (in thousands),Value\n70,9", {"capacity": "0.5 million"}, "500 70 9"),
        ("Size,Value\n2k,$1.5m\n950,$20", {"capacity": "3k"}, "3000 2000 950 1500000 20"),
        ("Weight,Value\n2,1.5k\n3,2k", TEN, "10 2 3 1500 2000"),
        ("weight;value\n2,5;R$ 10,00\n3;R$ 1.200,50", TEN, "10 2.5 3 10 1200.5"),
        ("weight;value\n2;CHF 1'200\n3;CHF 5", TEN, "10 2 3 1200 5"),
        ("weight;value\n2;12,50 zł\n3;5 zł", TEN, "10 2 3 12.5 5"),
        ("weight,value\n2,₹120\n3,5", TEN, "10 2 3 120 5"),
        ("weight,value\n2,1.200 €\n3,950 €", TEN | {"decimal_mark": "comma"}, "10 2 3 1200 950"),
        ("weight,value\n2,1.125\n3,950", TEN | {"decimal_mark": "point"}, "10 2 3 1.125 950"),
        ("weight,value\n2,1.125\n3,0.5", TEN, "10 2 3 1.125 0.5"),
        ("1 2.000\n900 1.200", {"decimal_mark": "comma"}, "2000 1200 900"),
        ("Capacity;2.000\nweight;value\n950;1,5", {}, "2000 950 1.5"),
        ("weight,value\n20%,7", {"capacity": "100%"}, "100 20 7"),
        ("weight,Profit per year\n2,7", TEN | {"value_column": "profit per year"}, "10 2 7"),
        ('{"capacity": 1.125, "weights": [1], "values": [1.375]}', {}, "1.125 1 1.375"),
        ('{"capacity_kg": 3, "weights_g": [2500], "values": [9]}', {}, "3000 2500 9"),
        ('{"capacity": "3 kg", "unit": "g", "weights": [2500], "values": [9]}', {}, "3000 2500 9"),
    ],
)
def test_the_capacity_and_the_weights_come_in_one_unit(read, text, options, expected):
    assert figures(read(text, **options)) == expected


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("Capacity (GB): 4\nSize (MB),Value\n7,9", {}, "is in GB and the weights are in MB"),
        ("Capacity: 4 l\nWeight (kg),Value\n2,9", {}, "is in l and the weights are in kg"),
        ("Capacity: 4 kg\nWeight (stones),Value\n2,9", {}, "weights are in stone"),
        ("Capacity: 4 tons\nWeight (kg),Value\n2,9", {}, "is in ton"),
        ("Capacity: $40\nSize,Value\n€2,9", {}, "is in $ and the weights are in €"),
        ("Capacity: 3\nWeight (g),Value\n2500,9", {}, "--capacity '3 g'"),
        ("Capacity: 3 kg\nWeight,Value\n2500,9", {}, "the weights have no unit"),
        ("Capacity (kg): 3\nWeight (g),Value\n4,9", {"capacity": 5}, "'5 kg' or '5 g'"),
        ("Size ($ thousands),Value\n70,9", {"capacity": 500000}, "with its unit"),
        ("Capacity (thousands): 500\nSize,Value\n70,9", {}, "the weights have no unit"),
        ("weight,value\n2,$5\n3,€6", TEN, "different units, '$' and '€'"),
        ("weight,value,currency\n2,5,USD\n3,6,EUR", TEN, "different units"),
        ("weight,value,ccy\n2,5,USD\n3,6,JPY", TEN, "'ccy' has different units"),
        ('{"weight": [2, 3], "value": [5, 6], "ccy": ["USD", "JPY"]}', TEN, "different units"),
        ("weight,value,scale\n2,5,million\n3,6,thousand", TEN, "'scale' has different units"),
        ("size,value\n800 Mb,1\n500 MB,2", {"capacity": "1000MB"}, "different units"),
        ("size,value\n800 mW,1\n5 MW,2", {"capacity": "6MW"}, "different units"),
        ("Size ($M),Value\n2,9", {"capacity": 3000000}, "--capacity '3000000 $' or"),
        ("weight (kg),value\n2 l,5", TEN, "different units"),
        ("weight,value\n2,10%\n3,15%", TEN, "percentages or other rates do not add up"),
        ("weight,value\n2,10 percent", TEN, "do not add up"),
        ("weight,value\n2,1.5x", TEN, "do not add up"),
        ("weight,Yield (% p.a.)\n2,10", TEN | {"value_column": "Yield (% p.a.)"}, "do not add up"),
        ("weight,ROI\n2,10", TEN | {"value_column": "roi"}, "'ROI' is a rate"),
        ("weight,Value/kg\n2,10", TEN | {"value_column": "value/kg"}, "is a rate"),
        ("weight,Profit margin\n2,0.1", TEN, "--value-column"),
        ("weight,value\n20%,7", {"capacity": 500}, "--capacity 100%"),
        ("weight,value\n2,-$7", TEN, "'-$7' is not a number"),
        ("weight,value\n2,$7/kg", TEN, "'$7/kg' is not a number"),
        ("weight\tvalue\n950\t8\n1.200\t7", TEN, "--decimal-mark comma for 1200"),
        ("weight,value\n2.5,1.200 €\n3,950 €", TEN, "the point in '1.200' (line 2)"),
        ("weight,value\n2,1.5", TEN | {"decimal_mark": "comma"}, "not written with a decimal"),
        ("2 2000\n800 950\n700 1.200", {}, "the point in '1.200' (line 3)"),
        ("weight,value\n950,8", {"capacity": "2.000"}, "the point in --capacity 2.000"),
        ("weight;value\n9,5;8", {"capacity": "2.125"}, "the point in --capacity 2.125"),
        ("weight,value,qty\n2,8,1.000", TEN, "without a point"),
        (json.dumps({"weights": [2, 3], "values": ["1.200 €", "9 €"]}), TEN, "--decimal-mark"),
    ],
)
def test_what_cannot_be_converted_or_added_is_refused(read, text, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(text, **options)


def test_options_take_units_too():
    parsed = given(capacity="3kg", weights="2.5kg,800g", values="$1k,$40")
    assert figures(parsed) == "3000 2500 800 1000 40"
    assert "The capacity of 3 kg is 3000 g." in parsed.notes
    assert figures(given(capacity=Decimal("1.250"), weights=[1.125], values=[1])) == "1.25 1.125 1"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"values": "10%,5%"}, "do not add up"),
        ({"weights": "950,1.200"}, "--decimal-mark"),
        ({"weights": "1,000", "values": "2,000"}, "seems to separate thousands"),
        ({"capacity": "1,000"}, "--decimal-mark point for 1000"),
    ],
)
def test_doubtful_options_are_refused(options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        given(**{"capacity": 4, "weights": "1,2", "values": "3,4", **options})


@pytest.mark.parametrize(
    "rows",
    [
        "tent,1,200,30,\nrope,500,20,\nmap,100,5,torn",
        "tent,1,200,30\nrope,500,20",
        "tent,900,1,200,\nrope,500,20,",
        "tent,1,5,30\nrope,2,20\nmap,1,5",
    ],
)
def test_a_number_that_a_comma_splits_into_a_spare_column_is_refused(read, rows):
    with pytest.raises(InputError, match="line 2 has more cells than other rows, so a comma may"):
        read(f"name,weight,value,notes\n{rows}\n", **TEN)


@pytest.mark.parametrize(
    "rows",
    [
        "tent,1,200,30\nrope,5,20,\nmap,2,5,",
        "tent,1,200,torn\nrope,5,20\nmap,2,5",
        "tent,1,200,30,\nrope,5,20,4,\nmap,2,5,7,",
        "tent,1,200,30\nrope,5,20,4\nmap,2,5,7\nTotal,8,225",
    ],
)
def test_a_spare_column_may_hold_numbers_or_be_left_off(read, rows):
    assert figures(read(f"name,weight,value,notes\n{rows}\n", **TEN)) == "10 1 5 2 200 20 5"
