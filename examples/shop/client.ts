export const base = "http://localhost:8080";

export async function search(term: string) {
	const reply = await fetch(`${base}/search?q=${encodeURIComponent(term)}`);
	return reply.json();
}
