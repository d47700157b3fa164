# Judges one case from the guests' consoles and from tshark's view of the wire,
# which has every packet as it was sent, before any loss.
#
# Usage: awk -f judge.awk name=CASE SETTING=VALUE... rxe.log go.log packets.tsv

FILENAME ~ /\.log$/ {
	sub(/\r$/, "")
	side = substr(FILENAME, 1, length(FILENAME) - 4)
	if ($1 == "result")
		result[side, $2] = $3
	else if (NF == 2)
		counter[$1] = $2
	next
}

# The fields are source, opcode, PSN, syndrome, and a remark if it is malformed.
{
	split($0, field, "\t")
	side = field[1] == "fd00::1" ? "rxe" : "go"
	psn = field[3]
	sent[side]++
	if (field[2] == "" || field[5] != "")
		malformed[side]++
	else if (field[2] == 17)
		naks[side] += field[4] == 96
	else if (seen[side, psn]++)
		resent[side]++
	else {
		if (!data[side]++)
			first[side] = psn
		last[side] = psn
	}
}

function want(ok, complaint) {
	if (!ok)
		complaints = complaints "    " complaint "\n"
}

function judge(side, peer,    packets, dropped) {
	packets = iters * int((size + mtu - 1) / mtu)
	dropped = result[peer, "dropped"]
	want(result[side, "status"] == "0", side " did not exit with status 0")
	want(data[side] == packets, side " sent " (data[side] + 0) " different PSNs, want " packets)
	want(!malformed[side], side " sent malformed packets")
	if (wrap)
		want((side, 16777215) in seen && (side, 0) in seen, side "'s PSNs did not wrap")
	if (loss) {
		want(dropped > 0, "no packet from " side " was dropped")
		want(naks[peer] > 0, peer " sent no sequence NAK")
		want(resent[side] > 0, side " resent nothing")
	}
	return sprintf("    %-3s  PSN %8d to %8d  sent %5d  dropped %3d  resent %5d  NAKs sent %3d\n",
		side, first[side], last[side], sent[side], dropped, resent[side], naks[side])
}

END {
	summary = judge("go", "rxe") judge("rxe", "go")
	want(counter["RxICrcErr"] == "0", "go did not report 0 wrong ICRCs")
	want(counter["TxPkt"] == sent["go"] + 0, "go's TxPkt disagrees with the wire")
	want(counter["RcResend"] == resent["go"] + 0, "go's RcResend disagrees with the wire")
	printf "%s %s\n%s%s", (complaints ? "FAIL" : "ok"), name, summary, complaints
	exit complaints != ""
}
