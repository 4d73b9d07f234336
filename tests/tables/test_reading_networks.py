"""Every form of a network reads as the same one, and a faulty one is refused with a remedy."""

import networkx
import numpy as np
import pandas as pd
import pytest
import scipy.io
from scipy import sparse

import paintbox as pb
from paintbox.tables.networks import read_network, read_network_file

EDGES = [(0, 1), (1, 2), (3, 1), (2, 3)]
ONE_WAY = np.zeros((4, 4))
ONE_WAY[tuple(zip(*EDGES, strict=True))] = 1
BOTH_WAYS = ONE_WAY + ONE_WAY.T
NAMES = list("abcd")


def signs_of(matrix):
    signs = np.nan_to_num(2 * np.array(matrix, float) - 1)
    np.fill_diagonal(signs, 0)
    return signs.tolist()


@pytest.mark.parametrize(
    "source",
    [
        BOTH_WAYS,
        BOTH_WAYS > 0,
        BOTH_WAYS + 7 * np.eye(4),
        BOTH_WAYS.tolist(),
        np.where(np.tri(4), np.nan, BOTH_WAYS),
        sparse.csr_array(BOTH_WAYS),
        sparse.coo_matrix(BOTH_WAYS),
        pd.DataFrame(BOTH_WAYS, NAMES, NAMES)[NAMES[::-1]],
        pd.DataFrame(BOTH_WAYS, columns=NAMES).astype("Int64"),
        EDGES,
        np.array(EDGES),
        [*EDGES, *(edge[::-1] for edge in EDGES)],
        pd.DataFrame([(NAMES[a], NAMES[b]) for a, b in EDGES]),
    ],
)
def test_forms_agree(source):
    network = read_network(source, None)
    assert (network.signs().tolist(), network.directed) == (signs_of(BOTH_WAYS), False)
    assert network.nodes.tolist() in ([0, 1, 2, 3], NAMES)


@pytest.mark.parametrize(
    ("source", "directed"), [(ONE_WAY, None), (sparse.csr_array(ONE_WAY), None), (EDGES, True)]
)
def test_directed_forms_agree(source, directed):
    network = read_network(source, directed)
    assert (network.signs().tolist(), network.directed) == (signs_of(ONE_WAY), True)


@pytest.mark.parametrize(
    ("text", "nodes"),
    [
        ("from,to\n0,1\n1,2\n3,1\n2,3\n", [0, 1, 2, 3]),
        ("0,1\n1,2\n3,1\n2,3\n", [0, 1, 2, 3]),
        ("3\t1\n0\t1\n1\t2\n2\t3\n", [0, 1, 2, 3]),
        ("3 1\n0 1\n1 2\n2 3\n", [0, 1, 2, 3]),
        ("# Directed graph\n# FromNodeId\tToNodeId\n0\t1\n1\t2\n3\t1\n2\t3\n", [0, 1, 2, 3]),
        ("# A graph\n# Nodes: 4 Edges: 4\n0 1\n1 2\n3 1\n2 3\n", [0, 1, 2, 3]),
        ("% sym unweighted\n% 4 4 4\n0 1\n1 2\n3 1\n2 3\n", [0, 1, 2, 3]),
        ("from,to\n0,1.0\n1,2.0\n3,1.0\n2,3.0\n", [0, 1, 2, 3]),
        ("x,y\n1.1,1.10\n1.10,1.2\n1.3,1.10\n1.2,1.3\n", ["1.1", "1.10", "1.2", "1.3"]),
        (pd.DataFrame(BOTH_WAYS, NAMES, NAMES).to_csv(index_label="node"), NAMES),
        (pd.DataFrame(BOTH_WAYS).to_csv(index_label="node"), [0, 1, 2, 3]),
        (",a,b,c,d\na,x,1,0,0\nb,1,x,1,1\nc,0,1,x,1\nd,0,1,1,x\n", NAMES),
        (",a,b,c,e\u0308\na,0,1,0,0\nb,1,0,1,1\nc,0,1,0,1\n\u00eb,0,1,1,0\n", list("abc\u00eb")),
        ("a,b\nb,c\nd,b\nc,d\n", NAMES),
        ("x,y\n007,07\n07,7\nNA,07\n7,NA\n", ["007", "07", "7", "NA"]),
        (pd.DataFrame(BOTH_WAYS, NAMES, NAMES).to_csv(), NAMES),
        (pd.DataFrame(BOTH_WAYS.astype(int)).to_csv(index=False, header=False), [0, 1, 2, 3]),
    ],
)
def test_files_lose_no_edge_and_no_name(text, nodes, tmp_path):
    (tmp_path / "network.csv").write_text(text, encoding="utf-8")
    network = read_network(tmp_path / "network.csv", None)
    assert (network.nodes.tolist(), network.signs().tolist()) == (nodes, signs_of(BOTH_WAYS))


def test_a_first_row_of_numbers_is_an_edge_even_if_its_nodes_have_no_other(tmp_path):
    (tmp_path / "edges.csv").write_text("4,5\n7,8\n8,9\n")
    assert read_network(tmp_path / "edges.csv", None).nodes.tolist() == [4, 5, 7, 8, 9]


def test_a_named_node_may_be_among_numbered_ones(tmp_path):
    (tmp_path / "edges.csv").write_text(
        "from,to\n" + "".join(f"{i},{i + 1}\n" for i in range(20)) + "hub,3\n"
    )
    assert len(read_network(tmp_path / "edges.csv", None).nodes) == 22


def test_reading_options_lose_no_edge(tmp_path):
    (tmp_path / "edges.txt").write_text("a b\nb c\nd b\nc d\n")
    frame = read_network_file(tmp_path / "edges.txt", delimiter=" ")
    assert read_network(frame, None).signs().tolist() == signs_of(BOTH_WAYS)


def test_parquet_has_no_header_to_doubt(tmp_path):
    pytest.importorskip("pyarrow")
    pd.DataFrame(EDGES, columns=["0", "1"]).to_parquet(tmp_path / "edges.parquet")
    assert read_network(tmp_path / "edges.parquet", None).signs().tolist() == signs_of(BOTH_WAYS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from,to\n1,2\nNaN,3\n2,3\n", "Edge 1 lacks a node"),
        (",a,b,c,d\na,0,1,0,0\nb,1,0,1,1\nc,0,1,0,1\nd,nil?,1,1,0\n", "'d', 'a' has the value 'nil"),
    ],
)
def test_a_faulty_cell_in_a_file_is_named(text, message, tmp_path):
    (tmp_path / "network.csv").write_text(text)
    with pytest.raises(pb.DataError, match=message):
        read_network(tmp_path / "network.csv", None)


def test_nodes_spelt_almost_alike_give_notice():
    with pytest.warns(pb.DataWarning, match="'BOB' and 'Bob'"):
        read_network([("Ann", "Bob"), ("BOB", "Eve")], None)


def test_graphs_keep_their_direction_and_their_lone_nodes():
    for kind, matrix in [(networkx.MultiGraph, BOTH_WAYS), (networkx.DiGraph, ONE_WAY)]:
        graph = kind([((a, "x"), (b, "x")) for a, b in EDGES])
        graph.add_node("alone")
        network = read_network(graph, None)
        assert network.signs().tolist() == signs_of(np.pad(matrix, (0, 1)))
        assert (network.nodes[0], network.nodes[-1], network.directed) == (
            (0, "x"),
            "alone",
            matrix is ONE_WAY,
        )


def test_a_third_column_marks_unobserved_pairs_and_a_self_pair_names_a_node():
    network = read_network(np.array([[5, 6, 1], [6, 7, np.nan], [5, 7, 0], [8, 8, 1]]), None)
    assert network.nodes.tolist() == [5, 6, 7, 8]
    assert network.signs().tolist() == [[0, 1, -1, -1], [1, 0, 0, -1], [-1, 0, 0, -1], [-1, -1, -1, 0]]


def test_an_edge_list_that_looks_directed_gives_notice():
    with pytest.warns(pb.DataWarning, match="directed=True"):
        read_network([*EDGES, (1, 0)], None)


@pytest.mark.parametrize(
    ("source", "directed", "message"),
    [
        (np.zeros((5, 4)), None, "5 x 4, which is not square.*edge list"),
        (np.ones((5, 3)), None, "not square"),
        (sparse.csr_array((5, 4)), None, "not square"),
        (np.zeros(4), None, r"shape \(4,\)"),
        (np.zeros((1, 1)), None, "two nodes or more"),
        ([], None, "absent"),
        (2.5 * BOTH_WAYS, None, "pair 1, 0 has the value 2.5.*threshold"),
        (sparse.csr_array(-BOTH_WAYS), None, "value -1.0"),
        (pd.DataFrame(BOTH_WAYS).astype(str), None, "binary"),
        ([("a", "b", 3), ("b", "c", 1)], None, "'a', 'b' has the value 3"),
        ([("a", "b"), ("b", None), ("c", "a")], None, "Edge 1 lacks a node"),
        ([("a", "b", 1), ("b", "a", 0)], False, "different values"),
        (ONE_WAY, False, "links 0 to 1 but not back"),
        (pd.DataFrame(BOTH_WAYS, NAMES, list("abce")), None, "'d' has a row but no column"),
        (pd.DataFrame(BOTH_WAYS, list("aabc"), list("aabc")), None, "called 'a'"),
        (sparse.csr_array((30_000, 30_000)), None, "30,000 nodes"),
    ],
)
def test_faults_are_named(source, directed, message):
    with pytest.raises(pb.DataError, match=message):
        read_network(source, directed)


@pytest.mark.parametrize("form", ["spaces", "edges", "edges with data"])
def test_names_between_spaces_and_a_graphs_edges(form, tmp_path):
    graph = networkx.Graph([(NAMES[a] * 3, NAMES[b] * 3) for a, b in EDGES])
    networkx.write_edgelist(graph, tmp_path / "edges", data=False)
    source = {"spaces": tmp_path / "edges", "edges": graph.edges, "edges with data": graph.edges(data=True)}
    found, expected = read_network(source[form], False), read_network(graph, False)
    assert found.nodes.equals(expected.nodes) and found.signs().tolist() == signs_of(BOTH_WAYS)


def test_a_multigraphs_keys_are_no_values():
    graph = networkx.MultiGraph([(0, 1), (1, 2), (1, 2), (2, 3)])
    assert len(read_network(graph.edges, None).links) == 3


def test_a_doubtful_header_is_announced_and_a_second_is_no_edge(tmp_path):
    (path := tmp_path / "edges.csv").write_text("ann,bob\ncat,dan\ndan,eve\n")
    with pytest.warns(pb.DataWarning, match="'ann', 'bob'.* was taken as the header"):
        read_network(path, None)
    path.write_text("from,to\ncat,dan\nfrom,to\ndan,eve\n")
    assert read_network(path, None).nodes.tolist() == ["cat", "dan", "eve"]
    with pytest.warns(pb.DataWarning, match="1 and '1' are spelt almost alike"):
        read_network(pd.DataFrame({"a": [1, 2, 3], "b": ["2", "3", "1"]}), None)


def test_networkx_attributes_in_a_file_are_named(tmp_path):
    networkx.write_edgelist(networkx.karate_club_graph(), tmp_path / "edges")
    with pytest.raises(pb.DataError, match="networkx.read_edgelist"):
        read_network(tmp_path / "edges", None)


def test_a_matrix_market_file_is_a_network_or_a_table(tmp_path):
    matrix = networkx.to_scipy_sparse_array(networkx.karate_club_graph(), weight=None)
    scipy.io.mmwrite(path := tmp_path / "club.mtx", matrix)
    assert read_network(path, None).signs().tolist() == read_network(matrix, None).signs().tolist()
    assert (pb.read_table(path).to_numpy() == matrix.toarray()).all()
    path.write_text("from,to\n1,2\n")
    with pytest.raises(pb.DataError, match="not a sparse matrix"):
        pb.read_table(path)
